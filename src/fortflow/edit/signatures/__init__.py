"""Changing the signature of a procedure, with all its interfaces and callers."""
