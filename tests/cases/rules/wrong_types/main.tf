#: judges=invalid-repetition,complex-condition

variable "on" {
  default = true
}

variable "names" {
  type    = list(string)
  default = ["a", "b"]
}

variable "nothing" {
  type    = map(string)
  default = null
}

variable "size" {
  default = null
}

resource "terraform_data" "old_switch" {
  count = "${var.on}"
}

resource "terraform_data" "left_to_the_caller" {
  count = var.size
}

resource "terraform_data" "all_true" { #: expect=complex-condition
  count = alltrue([var.on, var.size != null, length(var.names) > 0]) ? 1 : 0
}

resource "terraform_data" "map_left_to_the_caller" {
  for_each = var.nothing
}

resource "terraform_data" "string" { #: expect=invalid-repetition
  for_each = "a"
}

resource "terraform_data" "null_member" { #: expect=invalid-repetition
  for_each = toset(["a", null])
}

resource "terraform_data" "bool_count" { #: expect=invalid-repetition
  count = var.on
}

resource "terraform_data" "list_count" { #: expect=invalid-repetition
  count = var.names
}
