"""Where a module call's source is. Start at `resolver`."""
