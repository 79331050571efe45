#: judges=unknown-key
resource "terraform_data" "disk" {
  for_each = toset(["red", "blue"])
}

locals {
  disks = [for label, d in terraform_data.disk : { label = label, id = d.id }]
  pairs = [for p in setproduct(toset(["north", "south"]), local.disks) : { site = p[0], label = p[1].label, id = p[1].id }]
}

resource "terraform_data" "link" {
  for_each = { for p in local.pairs : "${p.site}.${p.label}" => p }
  input    = each.value.id
}
