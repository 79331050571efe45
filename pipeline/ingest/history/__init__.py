"""Schedules and caches the search for incidents in git history. Start at `mining`."""
