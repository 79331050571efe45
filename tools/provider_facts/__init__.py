"""Derives the shipped catalogue from real provider binaries. See docs/provider-facts.md."""
