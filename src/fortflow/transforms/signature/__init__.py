"""Takes an argument from a routine, or passes a module variable down its call tree."""
