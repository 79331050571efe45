"""Compares tfaudit's predictions with real Terraform on generated configurations and edits."""
