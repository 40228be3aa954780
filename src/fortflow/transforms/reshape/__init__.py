"""Interchanges, fuses, splits and tiles loops, and turns array syntax into loops."""
