"""`--verify`: the user's own compiler judges the result of a change."""
