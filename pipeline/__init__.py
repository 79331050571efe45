"""tfaudit. Its interface is the command line and the published tables; the package is internal."""

__all__ = ["__version__"]

__version__ = "0.2.0"
