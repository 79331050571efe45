variable "number" {}

variable "groups" {
  type = list(string)
}

resource "aws_security_group_rule" "grant" { #: expect=index-drift
  count                    = var.number
  source_security_group_id = element(var.groups, count.index)
}
