"""Converts a positional `count` or `for_each` to `for_each` on a natural key."""
