variable "hosts" {
  type = list(string)
}

resource "terraform_data" "host" {
  count = length(var.hosts)
  input = var.hosts[count.index]
}

output "ids" {
  value = terraform_data.host[*].id
}
