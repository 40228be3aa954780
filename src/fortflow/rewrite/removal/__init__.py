"""Deletes routines that nothing mentions, and entries from lists of names."""
