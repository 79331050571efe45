"""Callers beyond the known environments: in other repositories, out of sight, or yet to come."""
