# Variables without a value are unknown in the console.
variable "any" {}
variable "str" { type = string }
variable "num" { type = number }
variable "bool" { type = bool }
variable "list" { type = list(string) }
variable "set" { type = set(string) }
variable "map" { type = map(string) }
variable "obj" { type = object({ a = string, b = number }) }
variable "tup" { type = tuple([string, number]) }

terraform {
  required_providers {
    terraform = { source = "terraform.io/builtin/terraform" }
  }
}
