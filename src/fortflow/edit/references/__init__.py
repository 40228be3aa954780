"""Finds each place where a name is written, and the entity that it denotes there."""
