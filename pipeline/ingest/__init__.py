"""Repositories in, fact frames out."""
