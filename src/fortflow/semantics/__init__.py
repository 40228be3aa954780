"""Scopes, symbols, types, constants, intrinsics and call resolution."""
