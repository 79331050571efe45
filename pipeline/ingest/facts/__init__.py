"""Writes what was found as rows of the tables in `sql/schema/facts`. Judges nothing."""
