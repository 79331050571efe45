resource "aws_instance" "control" { #: expect=index-drift
  count             = 3
  availability_zone = element(var.zones, count.index)
  private_ip        = cidrhost("10.0.0.0/24", 10 + count.index)
}

resource "aws_instance" "worker" { #: expect=index-drift
  count             = 4
  availability_zone = element(var.zones, count.index)
}

locals {
  nodes = concat(aws_instance.control[*].id, aws_instance.worker[*].id)
}

resource "aws_lb_target_group_attachment" "node" { #: expect=index-drift
  count     = 7
  target_id = local.nodes[count.index]
}

resource "aws_route53_record" "control" {
  count   = 3
  name    = "control-${count.index}"
  records = [aws_instance.control[count.index].private_ip]
}

resource "aws_route53_record" "control_by_splat" {
  count   = 3
  name    = "control-${count.index}"
  records = [element(aws_instance.control[*].private_ip, count.index)]
}
