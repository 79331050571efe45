"""Which blocks take their identity from a position, and what would identify them instead."""
