#: judges=unknown-key
resource "terraform_data" "base" {}

locals {
  group = { members = [{ name = "first", id = terraform_data.base.id }] }
}

resource "terraform_data" "member" { #: expect=unknown-key
  for_each = { for m in try(local.group.members, []) : m.name => m }
  input    = each.value.id
}
