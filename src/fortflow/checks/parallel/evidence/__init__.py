"""What the rules do in a file that has directives. No other file needs it imported."""
