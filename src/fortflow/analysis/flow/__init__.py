"""Chains, aliases and liveness within one routine."""
