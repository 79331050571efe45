variable "zone_id" {
  type = string
}

locals {
  sites = ["blog", "docs", "shop", "status"]
}

resource "aws_route53_record" "site" {
  for_each = toset(local.sites)
  zone_id  = var.zone_id
  name     = each.value
  type     = "CNAME"
  ttl      = 300
  records  = ["edge.example.com"]
}

resource "aws_acm_certificate" "sites" {
  domain_name       = "*.example.com"
  validation_method = "DNS"
}

resource "aws_route53_record" "validation" {
  for_each = { for option in aws_acm_certificate.sites.domain_validation_options : option.domain_name => option }
  zone_id  = var.zone_id
  name     = each.value.resource_record_name
  type     = each.value.resource_record_type
  ttl      = 60
  records  = [each.value.resource_record_value]
}
