#: judges=invalid-repetition

resource "terraform_data" "declared_as_a_set_elsewhere" { #: pattern=keyed
  for_each = var.domains
}
