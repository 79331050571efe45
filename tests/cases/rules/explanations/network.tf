#: judges=index-drift,positional-key,positional-value,pinned-index
variable "ranges" {
  default = ["10.0.0.0/24", "10.0.1.0/24"]
}

variable "zones" {
  default = ["eu-west-1a", "eu-west-1b", "eu-west-1c"]
}

variable "shared" {
  default = false
}

variable "enabled" {
  default = true
}

data "aws_availability_zones" "all" {}

data "terraform_remote_state" "network" {}

resource "aws_subnet" "net" { #: expect=index-drift
  count      = length(var.ranges)
  cidr_block = var.ranges[count.index]
}

resource "aws_instance" "box" { #: expect=index-drift
  count     = 3
  subnet_id = element(aws_subnet.net[*].id, count.index)
}

resource "aws_eip" "box" { #: expect=index-drift
  count    = 3
  instance = aws_instance.box[count.index].id
}

resource "aws_subnet" "edge" { #: expect=index-drift
  count             = var.enabled ? length(var.ranges) : 0
  availability_zone = element(data.aws_availability_zones.all.names, count.index)
  cidr_block        = element(var.ranges, count.index)
}

resource "aws_nat_gateway" "out" { #: expect=index-drift
  count     = var.shared ? 1 : length(var.ranges)
  subnet_id = element(aws_subnet.edge[*].id, var.shared ? 0 : count.index)
}

resource "aws_subnet" "numbered" { #: expect=positional-value
  for_each   = toset(var.zones)
  cidr_block = cidrsubnet("10.1.0.0/16", 8, index(var.zones, each.key))
}

resource "aws_ssm_parameter" "numbered" { #: expect=positional-value
  for_each = toset(var.zones)
  name     = each.key
  value    = "CANARY-${index(var.zones, each.key)}"
}

resource "aws_route" "remote" { #: expect=index-drift
  count          = length(data.terraform_remote_state.network.outputs.tables)
  route_table_id = data.terraform_remote_state.network.outputs.tables[count.index]
}
