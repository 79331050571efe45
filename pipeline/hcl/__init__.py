"""Bytes to a small immutable syntax tree with ranges. Knows nothing of Terraform."""
