"""Whether the iterations of a loop can run at once, and with which variables as their own."""
