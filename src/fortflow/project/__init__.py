"""Files, configuration, workers and the cache. Computes each analysis once."""
