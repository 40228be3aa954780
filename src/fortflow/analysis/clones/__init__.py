"""Runs of statements that are repeated."""
