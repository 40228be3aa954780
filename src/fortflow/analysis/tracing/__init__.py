"""Follows one value from statement to statement, through the whole program."""
