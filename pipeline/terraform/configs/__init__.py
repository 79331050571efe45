"""Modules as they are written: declarations, addresses and references. Nothing is evaluated."""
