"""Terraform's values and types, with unknown and sensitive values, conversion and operators."""
