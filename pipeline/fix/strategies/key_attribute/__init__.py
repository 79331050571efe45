"""Prepares a list of objects for `for_each`, by writing a `key` attribute into each."""
