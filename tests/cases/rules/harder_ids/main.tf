#: judges=import-id-format,missing-id

variable "name" {
  type = string
}

variable "fns" {
  default = { a = "prod", b = "dev" }
}

data "aws_ec2_capacity_block_offering" "o" {
}

data "aws_caller_identity" "me" {
}

resource "aws_notifications_organizations_access" "this" {
  enabled = true
}

output "data_with_id" {
  value = data.aws_caller_identity.me.id
}

output "one_per_account" { #: expect=missing-id
  value = aws_notifications_organizations_access.this.id
}

import { #: expect=import-id-format
  to = aws_api_gateway_method.empty_part_or_too_many
  id = "api//${var.name}"
}

import {
  to = aws_amplify_branch.last_part_starts_with_the_separator
  id = "app//branch"
}

output "data_without_id" { #: expect=missing-id
  value = data.aws_ec2_capacity_block_offering.o.id
}

import {
  to       = aws_lambda_runtime_management_config.a[each.key]
  for_each = var.fns
  id       = "${each.key},${each.value}"
}

import { #: expect=import-id-format
  to       = aws_lambda_runtime_management_config.b[each.key]
  for_each = var.fns
  id       = "${each.key}:${each.value}"
}

import { #: expect=import-id-format
  to       = aws_lambda_runtime_management_config.c[each.key]
  for_each = ["a,b", "c"]
  id       = each.value
}

import { #: expect=import-id-format
  to = module.m["x"].module.n.aws_iam_role_policy_attachment.d[0]
  id = "role:arn"
}

import {
  to = module.m.aws_iam_role_policy_attachment.e
  id = "role/arn:aws:iam::aws:policy/service-role/X"
}

import {
  to = aws_lambda_runtime_management_config.f
  id = var.name
}

import {
  to = aws_lambda_runtime_management_config.g
  id = "${var.name}:live"
}

import { #: expect=import-id-format
  to = aws_lambda_runtime_management_config.h
  id = "${var.name},live,x"
}

import { #: expect=import-id-format
  to = aws_lambda_runtime_management_config.i
  id = ",${var.name}"
}

import {
  to = aws_s3_object.a
  id = "bucket//leading/slash"
}

import {
  to = aws_s3_object.b
  id = "s3://bucket/key"
}

import { #: expect=import-id-format
  to = aws_amplify_branch.last_part_empty
  id = "app/"
}
