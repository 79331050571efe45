"""What the worst single removal from a collection would plan. Start at `impacts.BlastRadii`."""
