variable "names" {}

variable "index" {}

resource "terraform_data" "home" {
  input = var.names[var.index]
}

resource "terraform_data" "keyed_by_callers_index" { #: pattern=keyed
  for_each = toset(["a-${var.index}", "b"])
}
