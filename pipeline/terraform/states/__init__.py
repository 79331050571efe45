"""The prior state that a plan starts from."""
