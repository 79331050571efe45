variable "environment" {
  type    = string
  default = "production"
}

variable "zones" {
  type    = list(string)
  default = ["eu-west-1a", "eu-west-1b", "eu-west-1c"]
}

variable "flow_logs" {
  type    = bool
  default = true
}

variable "log_bucket_arn" {
  type    = string
  default = null
}

resource "aws_vpc" "main" {
  cidr_block = "10.20.0.0/16"
}

resource "aws_subnet" "private" {
  for_each          = toset(var.zones)
  vpc_id            = aws_vpc.main.id
  availability_zone = each.key
  cidr_block        = cidrsubnet(aws_vpc.main.cidr_block, 4, index(var.zones, each.key))
}

resource "aws_route_table" "private" {
  for_each = toset(var.zones)
  vpc_id   = aws_vpc.main.id
}

resource "aws_eip" "egress" {
  count  = 2
  domain = "vpc"
  tags   = { Name = "egress-${count.index + 1}" }
}

resource "aws_flow_log" "main" {
  count                = var.flow_logs && var.environment == "production" && var.log_bucket_arn != null ? 1 : 0
  vpc_id               = aws_vpc.main.id
  traffic_type         = "REJECT"
  log_destination_type = "s3"
  log_destination      = var.log_bucket_arn
}
