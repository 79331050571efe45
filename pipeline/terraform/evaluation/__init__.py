"""Values and instances of a configuration, computed lazily and within budgets."""
