"""Accesses, control flow, aliases, chains, liveness and effects."""
