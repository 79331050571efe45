#: judges=unknown-key,impure-key,sensitive-key,invalid-repetition

variable "secrets" {
  type      = map(string)
  default   = { a = "x" }
  sensitive = true
}

variable "on" {
  default = false
}

resource "terraform_data" "src" {
  input = "name"
}

locals {
  mixed = { name = "a", id = terraform_data.src.id }
}

module "given_ids" {
  source = "./child"
  ids    = [terraform_data.src.id]
  names  = ["a"]
}

module "given_names" {
  source = "./child"
  ids    = ["literal"]
  names  = ["b"]
}

resource "terraform_data" "filter_on_unknown" { #: expect=unknown-key
  for_each = { for k, v in local.mixed : k => v if v != "" }
}

resource "terraform_data" "compacted" { #: expect=unknown-key
  count = length(compact([terraform_data.src.id]))
}

resource "terraform_data" "switched_off_today" { #: expect=unknown-key
  for_each = var.on ? toset([terraform_data.src.id]) : toset([])
}

resource "terraform_data" "try_gives_up" { #: expect=unknown-key
  for_each = try(local.mixed, {})
}

resource "terraform_data" "from_output" { #: expect=unknown-key
  for_each = toset(module.given_ids.ids)
}

resource "terraform_data" "other_call_is_fine" {
  for_each = toset(module.given_names.ids)
}

resource "terraform_data" "known_field" {
  for_each = toset([local.mixed.name])
}

resource "terraform_data" "known_keys" {
  for_each = toset(keys(merge(local.mixed, { other = timestamp() })))
}

resource "terraform_data" "never_null" {
  count = "id-${terraform_data.src.id}" != null ? 1 : 0
}

resource "terraform_data" "never_empty" {
  count = "id-${terraform_data.src.id}" != "" ? 1 : 0
}

resource "terraform_data" "plan_time_switch" {
  count = timecmp(plantimestamp(), "2020-01-01T00:00:00Z") > 0 ? 1 : 0
}

resource "terraform_data" "secret_map" { #: expect=sensitive-key
  for_each = var.secrets
}

resource "terraform_data" "keys_of_secret_map" { #: expect=sensitive-key
  for_each = toset(keys(var.secrets))
}

resource "terraform_data" "secret_output" { #: expect=sensitive-key
  for_each = toset(module.given_names.hidden)
}

resource "terraform_data" "declassified_keys" {
  for_each = nonsensitive(toset(keys(var.secrets)))
  input    = var.secrets[each.key]
}
