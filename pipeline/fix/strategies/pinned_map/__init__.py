"""Pins a round-robin assignment in a map from index to value. No instance moves."""
