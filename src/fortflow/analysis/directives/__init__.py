"""What the directives of a body govern, make private and keep on a device."""
