"""Renders what was found or predicted."""
