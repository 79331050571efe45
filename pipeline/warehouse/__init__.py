"""DuckDB: load the facts, build the models, check them, keep history, publish."""
