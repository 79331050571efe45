"""Prepares a list of references for `for_each`, by naming each element after its reference."""
