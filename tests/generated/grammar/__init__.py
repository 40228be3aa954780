"""Makes a well-defined program from a seed. `programs.generate` is the way in."""
