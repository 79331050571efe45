variable "groups" {
  type = list(string)
}

variable "groups_count" {
  type = number
}

resource "aws_iam_group" "length_beside_list" { #: expect=index-drift
  count = var.groups_count
  name  = element(var.groups, count.index)
}

resource "aws_ses_domain_dkim" "mail" {
  domain = "example.com"
}

resource "aws_route53_record" "dkim" {
  count = 3
  name  = aws_ses_domain_dkim.mail.dkim_tokens[count.index]
}

resource "aws_subnet" "zone" { #: expect=index-drift
  count             = length(var.zones)
  availability_zone = var.zones[count.index]
}

resource "aws_instance" "round_robin" { #: expect=index-drift
  count     = 5
  subnet_id = element(aws_subnet.zone[*].id, count.index)
}

resource "aws_eip" "of_round_robin" { #: expect=index-drift
  count    = 5
  instance = aws_instance.round_robin[count.index].id
}
