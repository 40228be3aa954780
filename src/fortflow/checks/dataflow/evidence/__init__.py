"""What several rules need in order to be certain."""
