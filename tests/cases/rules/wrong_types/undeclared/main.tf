resource "terraform_data" "domain" {
  for_each = var.domains
}
