variable "rules" {
  type = list(object({ port = number, sources = list(object({ cidr = string })) }))
}

resource "example_firewall" "main" {
  dynamic "rule" {
    for_each = var.rules
    content {
      dynamic "source" {
        for_each = rule.value.sources
        iterator = rule
        content {
          cidr = rule.value.cidr
          port = rule.value.port
        }
      }
    }
  }
}
