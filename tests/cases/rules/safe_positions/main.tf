#: judges=index-drift,positional-key,positional-value

variable "names" {
  type = list(string)
}

variable "cidrs" {
  type = list(string)
}

variable "zones" {
  type = set(string)
}

variable "settings" {
  type    = object({ rules = map(string), port = optional(number) })
  default = null
}

variable "by_slot" {
  type = map(string)
}

variable "size" {
  type = number
}

variable "on" {
  type = bool
}

locals {
  numbered = [for i, name in var.names : { name = name, position = i }]
  maybe    = var.on ? ["only"] : []
  labels   = [for i in range(var.size) : "node-${i}"]
}

resource "terraform_data" "inline_switch" { #: pattern=toggle
  count = length(local.maybe)
  input = local.maybe[count.index]
}

resource "terraform_data" "capped" { #: pattern=toggle
  count = min(length(var.names), 1)
  input = var.names[count.index]
}

resource "terraform_data" "sign" { #: pattern=toggle
  count = signum(length(var.names))
  input = var.names[count.index]
}

resource "terraform_data" "product_of_switches" { #: pattern=toggle
  count = (var.on ? 1 : 0) * (length(var.names) > 0 ? 1 : 0)
}

resource "terraform_data" "nullable" { #: pattern=toggle
  count = length(var.settings[*])
}

resource "terraform_data" "filtered_switch" { #: pattern=toggle
  for_each = { for key in ["this"] : key => key if var.on }
}

resource "terraform_data" "pool" { #: pattern=pool
  count = var.size
}

resource "terraform_data" "padded_pool" { #: pattern=pool
  count = var.size
  input = element(concat(terraform_data.pool[*].id, [""]), count.index)
}

resource "terraform_data" "pool_through_local" { #: pattern=pool
  count = length(local.labels)
  input = local.labels[count.index]
}

resource "terraform_data" "explicit_slots" { #: pattern=pool
  count = var.size
  input = lookup(var.by_slot, count.index, var.by_slot["slot-${count.index}"])
}

resource "terraform_data" "fixed_element" { #: pattern=pool
  count = var.size
  input = "${var.names[0]}-${count.index}"
}

resource "terraform_data" "numbered_slots" { #: pattern=pool
  count = 2
  input = cidrsubnets("10.0.0.0/16", 4, 4)[count.index]
}

resource "terraform_data" "keyed_by_pool_position" { #: pattern=pool
  for_each = { for i, node in terraform_data.pool : i => node.id }
  input    = each.value
}

resource "terraform_data" "set_keys_are_elements" { #: pattern=keyed
  for_each = { for k, v in var.zones : k => v }
}

resource "terraform_data" "nested_map" { #: pattern=keyed
  for_each = { for k, v in var.settings.rules : k => v }
}

resource "terraform_data" "position_left_unread" { #: pattern=keyed
  for_each = { for entry in local.numbered : entry.name => entry }
  input    = each.value.name
}

resource "terraform_data" "range_keyed_by_element" { #: pattern=keyed
  for_each = { for i in range(length(var.names)) : var.names[i] => var.names[i] }
  input    = each.value
}

resource "terraform_data" "parallel_lists" { #: pattern=keyed
  for_each = zipmap(var.names, var.cidrs)
  input    = each.value
}

resource "terraform_data" "whole_list_as_value" { #: pattern=keyed
  for_each = var.zones
  input    = [each.key, local.numbered]
}

resource "terraform_data" "positions_within_one_instance" { #: pattern=keyed
  for_each = { for zone in var.zones : zone => [for i, name in var.names : "${i}:${name}"] }
  input    = each.value
}

resource "terraform_data" "replicas_of_each" { #: pattern=keyed
  for_each = { for pair in setproduct(var.names, range(2)) : "${pair[0]}-${pair[1]}" => pair }
  input    = each.value[0]
}

resource "terraform_data" "only_checked" { #: pattern=pool
  count = length(var.names)

  lifecycle {
    precondition {
      condition     = var.names[count.index] != ""
      error_message = "A name is empty."
    }
  }
}
