#: judges=index-drift,positional-key,positional-value,pinned-index

variable "names" {
  type    = list(string)
  default = ["ada", "bo", "cy"]
}

variable "by_number" {
  default = { "0" = "a", "1" = "b" }
}

variable "teams" {
  type = map(object({ members = list(string) }))
}

locals {
  words  = "a b c"
  parsed = jsondecode("[\"a\", \"b\"]")
  text   = <<-EOT
    a: 1
    b: 2
  EOT
}

resource "terraform_data" "words" { #: pattern=positional expect=index-drift
  count = length(split(" ", local.words))
  input = split(" ", local.words)[count.index]
}

resource "terraform_data" "pinned_by_map" { #: pattern=pool
  count = 2
  input = var.by_number[count.index]
}

resource "terraform_data" "numbered_zip" { #: pattern=positional expect=positional-key
  for_each = zipmap(range(3), var.names)
  input    = each.value
}

import {
  to = terraform_data.words[1]
  id = "b"
}

resource "terraform_data" "numbered_map" { #: pattern=positional expect=index-drift
  count = length(var.by_number)
  input = lookup(var.by_number, count.index)
}

resource "terraform_data" "numbered_map_index" { #: pattern=positional expect=index-drift
  count = length(var.by_number)
  input = var.by_number[count.index]
}

resource "terraform_data" "decoded_map" { #: pattern=keyed
  for_each = { for k, v in yamldecode(local.text) : k => v }
}

resource "terraform_data" "decoded_list" { #: pattern=positional expect=positional-key
  for_each = { for k, v in local.parsed : k => v }
}

resource "terraform_data" "zipped_subnets" { #: pattern=keyed expect=positional-value
  for_each = zipmap(var.names, cidrsubnets("10.0.0.0/16", 8, 8, 8))
  input    = each.value
}

resource "terraform_data" "zipped_upper" { #: pattern=keyed
  for_each = zipmap(var.names, [for n in var.names : upper(n)])
  input    = each.value
}

resource "terraform_data" "inner_range" { #: pattern=keyed
  for_each = var.teams
  input    = [for i in range(length(each.value.members)) : each.value.members[i]]
}

resource "terraform_data" "inner_index" { #: pattern=keyed
  for_each = var.teams
  input    = { for m in each.value.members : m => index(each.value.members, m) }
}

resource "terraform_data" "pin_splat" { #: expect=pinned-index
  input = terraform_data.words.*.id[1]
}

resource "terraform_data" "pin_number_key" { #: expect=pinned-index
  input = terraform_data.decoded_list["1"].id
}

resource "aws_subnet" "public" { #: pattern=positional expect=index-drift
  count             = length(var.names)
  availability_zone = var.names[count.index]
}

resource "aws_instance" "round_robin" { #: pattern=positional expect=index-drift
  count     = 5
  subnet_id = element(aws_subnet.public[*].id, count.index)
}

resource "aws_instance" "one_per_subnet" { #: pattern=positional expect=index-drift
  count     = length(aws_subnet.public)
  subnet_id = element(aws_subnet.public[*].id, count.index)
}

output "first_of_a_pool" {
  value = aws_instance.round_robin[0].id
}

resource "terraform_data" "names_and_numbers" { #: pattern=keyed
  for_each = merge({ errors = 0 }, { for i in range(2) : "node-${i}" => i })
}

resource "terraform_data" "product_of_indexes" { #: pattern=positional expect=index-drift
  count = length(var.names) * 2
  input = var.names[setproduct(range(length(var.names)), range(2))[count.index][0]]
}
