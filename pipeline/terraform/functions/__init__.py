"""Terraform's built-in functions. `try` and `can` need expressions, so the evaluator has them."""

# Importing a family of functions registers it.
from pipeline.terraform.functions import (  # noqa: F401
    conversion,
    dates,
    encoding,
    filesystem,
    formatting,
    hashing,
    impure,
    lists,
    maps,
    network,
    numeric,
    patterns,
    sets,
    strings,
    tfvars_text,
    yaml_text,
)
from pipeline.terraform.functions.registry import Host, call

__all__ = ["Host", "call"]
