"""Rewrites and `moved` blocks, checked by the prediction engine before they are offered."""
