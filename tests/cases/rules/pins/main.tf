#: judges=pinned-index

variable "names" {
  type = list(string)
}

variable "on" {
  type = bool
}

resource "terraform_data" "user" {
  count = length(var.names)
  input = split(":", var.names[count.index])
}

resource "terraform_data" "switch" {
  count = var.on ? 1 : 0
}

locals {
  ids = terraform_data.user[*].id
}

output "legacy" { #: expect=pinned-index
  value = terraform_data.user.1.id
}

output "through_element" { #: expect=pinned-index
  value = element(terraform_data.user.*.id, 2)
}

output "through_local" { #: expect=pinned-index
  value = local.ids[0]
}

output "all_of_them" {
  value = local.ids
}

output "of_a_toggle" {
  value = terraform_data.switch[0].id
}

output "within_each_instance" {
  value = terraform_data.user[*].input[0]
}

output "of_the_list" {
  value = var.names[0]
}
