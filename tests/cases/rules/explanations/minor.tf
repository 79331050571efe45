locals {
  apis      = ["a.example.com", "b.example.com", "c.example.com", "d.example.com"]
  protocols = ["tcp", "udp"]
  people    = ["ann", "bob"]
  keep      = false
}

variable "aliases" {
  default = ["shop"]
}

resource "google_project_service" "api" { #: expect=index-drift
  count              = length(local.apis)
  service            = local.apis[count.index]
  disable_on_destroy = local.keep
}

resource "aws_security_group_rule" "dns" { #: expect=index-drift
  count    = length(local.protocols)
  protocol = local.protocols[count.index]
}

resource "null_resource" "greet" { #: expect=positional-key
  for_each = { for k, v in local.people : k => v }

  provisioner "local-exec" {
    command = "echo hello ${each.value}"
  }
}

module "fixed" {
  source = "./names"
  hosts  = ["www"]
}

module "extra" {
  source = "./names"
  hosts  = var.aliases
}

output "front" {
  value = element(concat(module.fixed.names, [""]), 0)
}

resource "aws_acm_certificate" "edge" {
  domain_name               = "own.test"
  subject_alternative_names = local.apis
  validation_method         = "DNS"
}

resource "aws_route53_record" "validation" { #: expect=index-drift
  count = length(local.apis) + 1
  name  = tolist(aws_acm_certificate.edge.domain_validation_options)[count.index].resource_record_name
}

variable "subnets" {
  type = map(string)
}

resource "aws_subnet" "by_name" { #: expect=index-drift
  count      = length(keys(var.subnets))
  cidr_block = element(values(var.subnets), count.index)
}

resource "null_resource" "holder" { #: expect=index-drift
  count    = length(local.apis)
  triggers = { api = local.apis[count.index] }
}

data "aws_vpc_endpoint" "queue" {}

data "aws_network_interface" "queue" {
  count = 3
  id    = sort(data.aws_vpc_endpoint.queue.network_interface_ids)[count.index]
}

resource "aws_lb_target_group_attachment" "queue" { #: expect=index-drift
  count     = 3
  target_id = data.aws_network_interface.queue[count.index].private_ip
}

module "grants" {
  source = "./grants"
  number = 1
  groups = ["sg-1"]
}
