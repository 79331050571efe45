"""Terragrunt units as root modules. Start at `units`."""
