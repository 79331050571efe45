"""The moves after which an edit changes only what it meant to."""
