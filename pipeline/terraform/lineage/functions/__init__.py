"""What Terraform's functions do to shapes."""

# Importing a family of functions registers it.
from pipeline.terraform.lineage.functions import collections, scalars  # noqa: F401
from pipeline.terraform.lineage.functions.registry import RULES, call

__all__ = ["RULES", "call"]
