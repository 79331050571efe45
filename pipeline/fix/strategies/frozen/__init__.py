"""Writes down what each element has today, in a map beside its list."""
