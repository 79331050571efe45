"""Lineage of small configurations in memory. In a body, `; ` stands for a newline."""

from pipeline.analysis.tracing import trace_group
from tests.support.plans import block, resource
from tests.support.projects import project_of

DECLARATIONS = (
    block('variable "names"', 'type = list(string); default = ["a", "b", "c"]')
    + block('variable "zones"', 'type = list(string); default = ["x", "y"]')
    + block('variable "users"', "type = list(object({ name = string, role = string }))")
    + block('variable "tags"', 'type = map(string); default = { k = "v" }')
    + block('variable "on"', "type = bool; default = true")
    + block('variable "n"', "type = number; default = 2")
    + block('variable "untyped"', 'default = ["a"]')
    + block('variable "secret"', 'type = string; default = "s"; sensitive = true')
    + block("locals", 'pair = ["p", "q"]')
    + resource("made")
)


def traced(files):
    """Return the repetitions by address. `files` is the text of main.tf, or a dict of paths."""
    group = trace_group(project_of(files), ["."])
    return {each.label or each.declaration.address: each for each in group.repetitions}


def repetition(body, more=""):
    """Return the repetition of a resource with this body, among the usual declarations."""
    return traced(DECLARATIONS + more + resource("x", body))["terraform_data.x"]


def shape(expression):
    return repetition(f"for_each = {expression}").shape
