terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "~> 5.0" }
  }
}

resource "aws_vpc_endpoint_private_dns" "dns" {
  vpc_endpoint_id     = "vpce-1"
  private_dns_enabled = true
}

resource "example_thing" "unknown_type" {
}

output "ids" {
  value = [aws_vpc_endpoint_private_dns.dns.id, example_thing.unknown_type.id]
}
