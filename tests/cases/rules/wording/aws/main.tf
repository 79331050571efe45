#: judges=index-drift,unknown-key

variable "teams" {
  type    = list(object({ name = string, owner = string }))
  default = []
}

variable "zones" {
  default = ["a", "b"]
}

variable "subnet_ids" {
  type = list(string)
}

resource "aws_s3_bucket" "team" { #: expect=index-drift
  count  = length(var.teams)
  bucket = "data-${var.teams[count.index].name}"
  tags   = { owner = var.teams[count.index].owner }
}

resource "aws_s3_bucket_public_access_block" "team" { #: expect=index-drift
  count             = length(aws_s3_bucket.team)
  bucket            = aws_s3_bucket.team[count.index].id
  block_public_acls = true
}

resource "aws_instance" "worker" { #: expect=index-drift
  count             = 2
  availability_zone = var.zones[count.index]
}

resource "aws_efs_mount_target" "given" { #: expect=index-drift
  count          = length(var.subnet_ids)
  file_system_id = "fs-1"
  subnet_id      = var.subnet_ids[count.index]
}

resource "aws_vpc" "a" {
}

resource "aws_vpc" "b" {
}

locals {
  vpc_ids = [aws_vpc.a.id, aws_vpc.b.id]
}

resource "aws_internet_gateway" "late" { #: expect=index-drift
  count  = length(local.vpc_ids)
  vpc_id = local.vpc_ids[count.index]
}

resource "aws_s3_bucket" "logs" {
  bucket = "logs"
}

resource "terraform_data" "by_bucket" { #: expect=unknown-key
  for_each = toset([aws_s3_bucket.logs.id])
}
