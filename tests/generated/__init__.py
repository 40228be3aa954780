"""Random Fortran programs, and checks of fortflow against their runs. See docs/testing.md."""
