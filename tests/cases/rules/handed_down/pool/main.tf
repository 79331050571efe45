variable "node_ids" {
  type    = list(string)
  default = []
}

resource "terraform_data" "disk" { #: pattern=pool
  count = length(var.node_ids)
  input = var.node_ids[count.index]
}

output "disk_ids" {
  value = terraform_data.disk[*].id
}
