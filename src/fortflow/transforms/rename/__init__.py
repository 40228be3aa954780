"""Gives an entity another name, everywhere."""
