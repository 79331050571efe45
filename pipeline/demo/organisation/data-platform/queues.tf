locals {
  feeds = ["clicks", "orders", "refunds"]
}

resource "aws_sqs_queue" "feed" {
  for_each = toset(local.feeds)
  name     = "${var.environment}-${each.value}"
}
