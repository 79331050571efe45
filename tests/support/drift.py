"""The smallest Terraform that has an `index-drift` finding, and the same without one."""


def drifting(name, above=""):
    """A finding on `terraform_data.NAME`. `above` goes on the line before the block."""
    return _module(name, above, f"count = length(local.{name})", f"local.{name}[count.index]")


def keyed(name):
    return _module(name, "", f"for_each = toset(local.{name})", "each.key")


def _module(name, above, repetition, value):
    return f"""locals {{
  {name} = ["ash", "birch", "cedar"]
}}
{above}
resource "terraform_data" "{name}" {{
  {repetition}
  input = {value}
}}
"""
