"""Tokens and an immutable tree. Knows nothing of symbols."""
