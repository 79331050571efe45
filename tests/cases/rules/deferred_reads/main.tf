#: judges=unknown-key

resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
}

data "aws_subnets" "ordered" {
  depends_on = [aws_vpc.main]
}

data "aws_subnets" "referring" {
  filter {
    name   = "cidr-block"
    values = [aws_vpc.main.cidr_block]
  }
}

data "aws_subnets" "free" {}

resource "terraform_data" "ordered" { #: expect=unknown-key
  for_each = toset(data.aws_subnets.ordered.ids)
}

resource "terraform_data" "referring" { #: expect=unknown-key
  for_each = toset(data.aws_subnets.referring.ids)
}

resource "terraform_data" "free" {
  for_each = toset(data.aws_subnets.free.ids)
  input    = data.aws_subnets.ordered.ids
}

resource "terraform_data" "unknown_without_try" { #: expect=unknown-key
  for_each = toset(try([aws_vpc.main.id], []))
}

resource "terraform_data" "team" {
  for_each = toset(["red", "blue"])
}

resource "terraform_data" "tested" { #: expect=unknown-key
  for_each = toset([for name in ["red", "green"] : name if can(terraform_data.team[name])])
}

resource "terraform_data" "tested_by_key" {
  for_each = toset([for name in ["red", "green"] : name if contains(keys(terraform_data.team), name)])
}

resource "terraform_data" "one_instance" { #: expect=unknown-key
  for_each = toset([terraform_data.team["red"].id, aws_vpc.main.id])
}

resource "terraform_data" "whole_block" { #: expect=unknown-key
  for_each = try(terraform_data.team, {})
}
