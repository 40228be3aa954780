"""Marks parallel loops with directives, for threads or for a device."""
