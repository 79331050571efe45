#: judges=invalid-repetition

variable "names" {
  type = list(string)
}

variable "ports" {
  type = list(number)
}

variable "anything" {}

variable "users" {
  default = [{ team = "a" }, { team = "b" }]
}

variable "on" {
  type = bool
}

resource "terraform_data" "typed_list" { #: expect=invalid-repetition
  for_each = var.names
}

resource "terraform_data" "for_makes_a_tuple" { #: expect=invalid-repetition
  for_each = [for name in var.names : upper(name)]
}

resource "terraform_data" "typed_numbers" { #: expect=invalid-repetition
  for_each = toset(var.ports)
}

resource "terraform_data" "both" { #: expect=invalid-repetition
  count    = 1
  for_each = toset(var.names)
}

resource "terraform_data" "duplicate_in_tfvars" { #: expect=invalid-repetition
  for_each = { for user in var.users : user.team => user }
}

resource "terraform_data" "grouped" {
  for_each = { for user in var.users : user.team => user... }
}

resource "terraform_data" "set_or_empty" {
  for_each = var.on ? toset(var.names) : []
}

resource "terraform_data" "converted" {
  for_each = toset([for port in var.ports : tostring(port)])
}

resource "terraform_data" "untyped" {
  for_each = var.anything
}

resource "terraform_data" "may_be_negative" {
  count = length(var.names) - 1
}

resource "example_group" "dynamic_takes_lists" {
  dynamic "port" {
    for_each = var.ports
    content {
      number = port.value
    }
  }
}
