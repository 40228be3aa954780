"""One table that crosses each hazard with each rewrite and fix."""
