"""Deletes routines that nothing mentions."""
