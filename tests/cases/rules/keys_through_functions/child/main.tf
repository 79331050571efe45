variable "ids" {
  type = list(string)
}

variable "names" {
  type = set(string)
}

resource "terraform_data" "by_id" { #: expect=unknown-key
  for_each = toset(var.ids)
}

resource "terraform_data" "by_number" {
  count = length(var.ids)
}

resource "terraform_data" "by_name" {
  for_each = var.names
}

output "ids" {
  value = var.ids
}

output "hidden" {
  value     = var.names
  sensitive = true
}
