"""Bytes to logical statements: cpp, INCLUDE, both source forms, and the map back to files."""
