"""Copies routines into the program units that call them."""
