"""Terraform's semantics: modules, values, lineage and plans. No git, no SQL."""
