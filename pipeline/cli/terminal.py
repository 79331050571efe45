"""Keeps text from repositories from steering the terminal."""

from pipeline.report.escaping import printable

__all__ = ["printable"]
