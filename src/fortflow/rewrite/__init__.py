"""Edits to the original text, and the planners that produce them."""
