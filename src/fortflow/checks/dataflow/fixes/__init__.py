"""The fixes of the group `dataflow`. They are imported only under `--fix`."""
