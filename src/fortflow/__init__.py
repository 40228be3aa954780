"""Data-flow questions about Fortran."""
