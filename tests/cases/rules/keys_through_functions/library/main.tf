variable "names" {
  type = set(string)
}

resource "terraform_data" "only_an_example_passes_unknowns" {
  for_each = var.names
}
