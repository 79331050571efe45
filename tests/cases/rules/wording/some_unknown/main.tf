variable "names" {
  type = list(string)
}

resource "terraform_data" "partly_known" { #: expect=index-drift
  count = length(var.names)
  input = var.names[count.index]
}
