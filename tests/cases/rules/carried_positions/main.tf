#: judges=index-drift,positional-key,positional-value

variable "names" {
  default = ["ada", "bo", "cy"]
}

variable "sizes" {
  default = { ada = 1, bo = 2 }
}

locals {
  kept      = [for name in var.names : name if name != "bo"]
  kept_too  = [for each_name in var.names : upper(each_name) if each_name != "bo"]
  backwards = reverse(var.names)
  shouted   = [for name in var.names : upper(name)]
}

resource "terraform_data" "written_positions" { #: expect=positional-key
  for_each = toset(["0", "1"])
  input    = var.names[each.key]
}

resource "terraform_data" "written_in_a_loop" { #: expect=positional-key
  for_each = { for at in [0, 1] : at => var.names[at] }
  input    = each.value
}

resource "terraform_data" "zone_numbers" {
  for_each = toset(["1", "2"])
  input    = each.key
}

resource "terraform_data" "directive" { #: expect=index-drift
  count = 3
  input = "%{for at, name in var.names}%{if at == count.index}${name}%{endif}%{endfor}"
}

resource "terraform_data" "numbered_text" {
  count = 3
  input = "%{for at, name in var.names}${count.index}.${at} ${name}%{endfor}"
}

resource "terraform_data" "reversed" { #: expect=positional-value
  for_each = { for at, name in var.names : name => local.backwards[at] }
  input    = each.value
}

resource "terraform_data" "filtered" { #: expect=positional-value
  for_each = { for at, name in local.kept : name => local.shouted[at] }
  input    = each.value
}

resource "terraform_data" "sorted" { #: expect=positional-value
  for_each = { for at, name in sort(var.names) : name => local.shouted[at] }
  input    = each.value
}

resource "terraform_data" "mapped" {
  for_each = { for at, name in var.names : name => local.shouted[at] }
  input    = each.value
}

resource "terraform_data" "filtered_alike" {
  for_each = { for at, name in local.kept : name => local.kept_too[at] }
  input    = each.value
}

resource "terraform_data" "keys_and_values" {
  for_each = { for at, name in sort(keys(var.sizes)) : name => values(var.sizes)[at] }
  input    = each.value
}
