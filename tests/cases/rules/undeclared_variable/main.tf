#: judges=index-drift
variable "zone_ids" {
  type = list(string)
}

resource "aws_route53_zone" "site" { #: expect=index-drift
  count = length(var.sites)
  name  = var.sites[count.index]
}

resource "aws_route53_record" "site" { #: expect=index-drift
  count   = length(var.sites)
  zone_id = var.zone_ids[count.index]
  name    = var.sites[count.index]
  type    = "A"
  ttl     = 60
  records = ["192.0.2.1"]
}
