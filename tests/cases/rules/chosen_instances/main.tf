#: judges=pinned-index

variable "names" {
  default = ["ada", "bo", "cy"]
}

resource "aws_subnet" "keyed" {
  for_each   = toset(var.names)
  vpc_id     = "vpc-1"
  cidr_block = each.key
}

resource "terraform_data" "chunk" {
  for_each = { for at, chunk in chunklist(var.names, 2) : "chunk-${at}" => chunk }
  input    = each.value
}

resource "terraform_data" "zone" {
  for_each = toset(["1", "2"])
}

module "one" {
  source = "./names"
  hosts  = ["www"]
}

module "several" {
  source = "./names"
  hosts  = var.names
}

output "first_value" { #: expect=pinned-index
  value = values(aws_subnet.keyed)[0].id
}

output "numbered_key" { #: expect=pinned-index
  value = terraform_data.chunk["chunk-0"].id
}

output "of_several" { #: expect=pinned-index
  value = module.several.ids[0]
}

output "of_one" {
  value = element(concat(module.one.ids, [""]), 0)
}

output "by_key" {
  value = [aws_subnet.keyed["ada"].id, terraform_data.zone["1"].id]
}

output "by_test" {
  value = [for subnet in aws_subnet.keyed : subnet.id if subnet.cidr_block == "bo"][0]
}

output "same_in_all" {
  value = values(aws_subnet.keyed)[0].vpc_id
}

variable "shared" {
  type = bool
}

resource "terraform_data" "gateway" {
  count = var.shared ? 1 : length(var.names)
  input = var.names[count.index]
}

output "the_shared_one" {
  value = terraform_data.gateway[0].id
}

output "same_in_all_through_a_loop" {
  value = [for subnet in aws_subnet.keyed : subnet.vpc_id][0]
}

output "own_in_each" { #: expect=pinned-index
  value = [for subnet in aws_subnet.keyed : subnet.cidr_block][0]
}

resource "google_compute_instance" "node" {
  count = length(var.names)
  name  = var.names[count.index]
  service_account {
    email = "node@example.test"
  }
}

output "block_that_all_share" {
  value = google_compute_instance.node[0].service_account[0].email
}
