"""What goes wrong in code that has OpenMP or OpenACC directives. Each answer has a witness."""
