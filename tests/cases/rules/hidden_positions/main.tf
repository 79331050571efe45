#: judges=index-drift,positional-key,positional-value

variable "names" {
  type = list(string)
}

variable "users" {
  type = map(object({ roles = list(string) }))
}

variable "zones" {
  type = set(string)
}

variable "csv" {
  type = string
}

variable "untyped" {
  default = []
}

variable "on" {
  type = bool
}

locals {
  only_one = ["ada"]
  none_yet = []
  by_name  = { for i, name in var.names : name => i }
  grants   = flatten([for user, u in var.users : [for i, role in u.roles : { key = "${user}-${i}", role = role }]])
  team     = yamldecode(file("${path.module}/team.yaml"))
}

resource "terraform_data" "one_element_today" { #: pattern=positional expect=index-drift
  count = length(local.only_one)
  input = local.only_one[count.index]
}

resource "terraform_data" "empty_today" { #: pattern=positional expect=index-drift
  count = var.on ? length(local.none_yet) : 0
  input = local.none_yet[count.index]
}

resource "terraform_data" "sorted_set" { #: pattern=positional expect=index-drift
  count = length(var.zones)
  input = sort(var.zones)[count.index]
}

resource "terraform_data" "split_text" { #: pattern=positional expect=index-drift
  count = length(split(",", var.csv))
  input = trimspace(element(split(",", var.csv), count.index))
}

resource "terraform_data" "sliced" { #: pattern=positional expect=index-drift
  count = ceil(length(var.names) / 2)
  input = slice(var.names, count.index * 2, count.index * 2 + 2)
}

resource "terraform_data" "chunked" { #: pattern=positional expect=index-drift
  count = length(chunklist(var.names, 5))
  input = chunklist(var.names, 5)[count.index]
}

resource "terraform_data" "floor_division" { #: pattern=positional expect=index-drift
  count = length(var.names) * 3
  input = var.names[floor(count.index / 3)]
}

resource "terraform_data" "inside_for" { #: pattern=positional expect=index-drift
  count = length(var.names)
  input = [for zone in var.zones : "${zone}/${var.names[count.index]}"]
}

resource "terraform_data" "filter_by_index" { #: pattern=positional expect=index-drift
  count = length(var.names)
  input = one([for i, name in var.names : name if i == count.index])
}

resource "example_group" "in_dynamic" { #: pattern=positional expect=index-drift
  count = length(var.users)

  dynamic "role" { #: pattern=collection
    for_each = values(var.users)[count.index].roles
    content {
      name = role.value
    }
  }
}

resource "terraform_data" "from_file" { #: pattern=positional expect=index-drift
  count = length(local.team.members)
  input = local.team.members[count.index].name
}

resource "terraform_data" "keyed" { #: pattern=keyed
  for_each = var.users
}

resource "terraform_data" "position_among_keyed" { #: pattern=positional expect=index-drift
  count = length(terraform_data.keyed)
  input = values(terraform_data.keyed)[count.index].id
}

data "example_user" "read_only" { #: pattern=positional
  count = length(var.names)
  name  = var.names[count.index]
}

resource "terraform_data" "follows_data" { #: pattern=positional expect=index-drift
  count = length(data.example_user.read_only)
  input = data.example_user.read_only[count.index].id
}

resource "terraform_data" "inner_position" { #: pattern=positional expect=positional-key
  for_each = { for grant in local.grants : grant.key => grant }
  input    = each.value.role
}

resource "terraform_data" "follows_keys" { #: pattern=positional expect=positional-key
  for_each = terraform_data.inner_position
  input    = each.value.id
}

resource "terraform_data" "range_of_length" { #: pattern=positional expect=positional-key
  for_each = { for i in range(length(var.names)) : i => var.names[i] }
  input    = each.value
}

resource "terraform_data" "range_then_lookup" { #: pattern=positional expect=positional-key
  for_each = toset([for i in range(length(var.names)) : tostring(i)])
  input    = var.names[tonumber(each.key)]
}

resource "terraform_data" "zipped" { #: pattern=positional expect=positional-key
  for_each = zipmap(range(length(var.names)), var.names)
  input    = each.value
}

resource "terraform_data" "key_from_index_function" { #: pattern=positional expect=positional-key
  for_each = { for name in var.names : index(var.names, name) => name }
  input    = each.value
}

resource "terraform_data" "merged_maps" { #: pattern=positional expect=positional-key
  for_each = merge([for user, u in var.users : { for i, role in u.roles : "${user}.${i}" => role }]...)
  input    = each.value
}

resource "terraform_data" "untyped_list_default" { #: pattern=positional expect=positional-key
  for_each = { for k, v in var.untyped : k => v }
  input    = each.value
}

resource "terraform_data" "set_made_a_list" { #: pattern=positional expect=positional-key
  for_each = { for k, v in tolist(var.zones) : k => v }
  input    = each.value
}

resource "terraform_data" "position_looked_up" { #: pattern=keyed expect=positional-value
  for_each = toset(var.names)
  input    = cidrsubnet("10.0.0.0/16", 8, local.by_name[each.key])
}

resource "terraform_data" "position_among_keys" { #: pattern=keyed expect=positional-value
  for_each = var.users
  input    = 100 + index(keys(var.users), each.key)
}

resource "terraform_data" "round_robin" { #: pattern=keyed expect=positional-value
  for_each = { for i, name in var.names : name => element(sort(var.zones), i) }
  input    = each.value
}

resource "terraform_data" "zipped_numbers" { #: pattern=keyed expect=positional-value
  for_each = zipmap(var.names, range(length(var.names)))
  input    = each.value
}

resource "terraform_data" "zipped_subnets" { #: pattern=keyed expect=positional-value
  for_each = zipmap(var.names, [for i, name in var.names : cidrsubnet("10.0.0.0/16", 8, i)])
  input    = each.value
}

locals {
  pairs = [for pair in setproduct(var.names, ["r", "w"]) : join(":", pair)]
}

resource "terraform_data" "position_in_a_product" { #: pattern=keyed expect=positional-value
  for_each = toset(local.pairs)
  input    = element(var.names, index(local.pairs, each.key))
}
