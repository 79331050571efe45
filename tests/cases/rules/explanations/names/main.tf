variable "hosts" {
  type = list(string)
}

resource "aws_route53_record" "host" { #: expect=index-drift
  count = length(var.hosts)
  name  = var.hosts[count.index]
}

output "names" {
  value = aws_route53_record.host[*].name
}
