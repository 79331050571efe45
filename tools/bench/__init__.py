"""The benchmark behind docs/performance.md."""
