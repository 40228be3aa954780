"""Which accesses must keep their order, and in which iterations."""
