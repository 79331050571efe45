#: judges=external-order

data "aws_availability_zones" "all" {}

data "aws_subnets" "private" {
  tags = { Tier = "private" }
}

data "aws_subnets" "named" {
  filter {
    name   = "tag:Name"
    values = ["bastion"]
  }
}

data "aws_subnet" "first" {
  id = data.aws_subnets.private.ids[0]
}

data "aws_lb" "front" {
  name = "front"
}

data "aws_ssoadmin_instances" "only" {}

data "aws_eks_cluster" "main" {
  name = "main"
}

locals {
  zones = data.aws_availability_zones.all.names
}

resource "aws_subnet" "indexed" { #: expect=external-order
  vpc_id            = "vpc-1"
  availability_zone = local.zones[1]
}

resource "aws_ebs_volume" "data" { #: expect=external-order
  availability_zone = element(local.zones, 0)
}

resource "aws_rds_cluster" "sliced" { #: expect=external-order
  availability_zones = slice(local.zones, 0, 3)
}

resource "aws_instance" "looked_up" { #: expect=external-order
  subnet_id = data.aws_subnet.first.id
}

resource "aws_instance" "from_set" { #: expect=external-order
  subnet_id = tolist(data.aws_lb.front.subnets)[0]
}

resource "terraform_data" "joined" { #: expect=external-order
  triggers_replace = join(",", data.aws_subnets.private.ids)
}

module "given_one" { #: expect=external-order
  source  = "./box"
  subnets = [data.aws_subnets.private.ids[0]]
}

module "given_all" { #: expect=external-order
  source  = "./box"
  subnets = data.aws_subnets.private.ids
}

module "given_literals" {
  source  = "./box"
  subnets = ["subnet-1", "subnet-2"]
  note    = local.zones[0]
}

resource "aws_rds_cluster" "whole_set" {
  availability_zones = local.zones
}

resource "aws_subnet" "ignored" {
  vpc_id            = "vpc-1"
  availability_zone = local.zones[2]
  lifecycle {
    ignore_changes = [availability_zone]
  }
}

resource "aws_subnet" "updated" {
  vpc_id = "vpc-1"
  tags   = { Zone = local.zones[0] }
}

resource "aws_subnet" "each_zone" {
  for_each          = toset(local.zones)
  vpc_id            = "vpc-1"
  availability_zone = each.key
}

resource "aws_subnet" "tested" {
  vpc_id            = "vpc-1"
  availability_zone = [for zone in local.zones : zone if endswith(zone, "a")][0]
}

resource "terraform_data" "sorted" {
  triggers_replace = [join(",", sort(data.aws_subnets.private.ids)), length(local.zones)]
}

resource "aws_instance" "one_by_name" {
  subnet_id = data.aws_subnets.named.ids[0]
}

resource "aws_ssoadmin_permission_set" "one_ever" {
  name         = "admin"
  instance_arn = tolist(data.aws_ssoadmin_instances.only.arns)[0]
}

resource "aws_iam_openid_connect_provider" "wrapped_object" {
  url = data.aws_eks_cluster.main.identity[0].oidc[0].issuer
}

resource "aws_acm_certificate" "wildcard" {
  domain_name               = "own.test"
  subject_alternative_names = ["*.own.test"]
  validation_method         = "DNS"
}

resource "aws_route53_record" "one_record" {
  zone_id = "Z1"
  name    = tolist(aws_acm_certificate.wildcard.domain_validation_options)[0].resource_record_name
}

data "aws_iam_roles" "admin" {
  name_regex = "Admin_.*"
}

data "aws_ip_ranges" "s3" {
  services = ["s3"]
}

resource "terraform_data" "one_role_and_sorted_ranges" {
  triggers_replace = [tolist(data.aws_iam_roles.admin.arns)[0], data.aws_ip_ranges.s3.cidr_blocks]
}

data "dns_a_record_set" "monitor" {
  host = "monitor.example.com"
}

resource "terraform_data" "sorted_addresses" {
  triggers_replace = data.dns_a_record_set.monitor.addrs
}

module "switched_off" {
  count   = 0
  source  = "./box"
  subnets = data.aws_subnets.private.ids
}
