"""What routines do to values that outlive them, solved over the call graph."""
