variable "rules" {
  type = map(string)
}

variable "label" {}

resource "terraform_data" "rule" { #: pattern=positional expect=positional-key
  for_each = var.rules
  input    = each.value
}
