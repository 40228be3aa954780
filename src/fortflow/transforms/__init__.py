"""The rewrites, one to a folder. Each plans edits to the original text, or refuses."""
