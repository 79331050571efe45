locals {
  today = formatdate("YYYY-MM-DD", plantimestamp())
}

# tfaudit:ignore impure-key expires=2099-12-31 The workshop's log group is meant to be new each day
resource "aws_cloudwatch_log_group" "workshop" {
  for_each = toset(["workshop-${local.today}"])
  name     = each.value
}
