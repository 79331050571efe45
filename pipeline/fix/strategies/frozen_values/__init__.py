"""Writes down the values that a block with stable keys takes from a position. Nothing moves."""
