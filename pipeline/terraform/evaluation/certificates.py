"""ACM's validation options, which the provider derives from the domains while it plans.

Nearly every certificate has a `for_each` over them, whose keys would otherwise be unknown.
"""

from __future__ import annotations

from collections.abc import Callable

from pipeline.terraform.evaluation.blocks import Instance
from pipeline.terraform.evaluation.bodies import AttributePath
from pipeline.terraform.values.model import Map, Seq, Value

_RECORD_FIELDS = ("resource_record_name", "resource_record_type", "resource_record_value")


def validation_options(
    instance: Instance, path: AttributePath, computed: Callable[[AttributePath], Value]
) -> Value:
    """Null if the path is another attribute, or the domains are not known."""
    if (instance.declaration.type, *path) != ("aws_acm_certificate", "domain_validation_options"):
        return None
    others = instance.argument("subject_alternative_names") or Seq(())
    if not isinstance(others, Seq) or instance.argument("validation_method") != "DNS":
        return None
    domains = [instance.argument("domain_name"), *others.items]
    names = [domain for domain in domains if isinstance(domain, str)]
    if len(names) < len(domains):
        return None
    options = [
        Map({"domain_name": name} | {key: computed((*path, name, key)) for key in _RECORD_FIELDS})
        for name in sorted(set(names))
    ]
    return Seq(tuple(options), "set")
