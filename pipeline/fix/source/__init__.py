"""Editing source text: splices, expressions and patches."""
