variable "listener_arn" {
  type = string
}

variable "blocked" {
  description = "Each entry is one condition that a blocked request must meet."
  type        = list(object({ queries = list(object({ key = string, value = string })) }))
  default     = []
}

resource "aws_lb_listener_rule" "block" {
  count        = length(var.blocked) > 0 ? 1 : 0
  listener_arn = var.listener_arn

  action {
    type = "fixed-response"

    fixed_response {
      content_type = "text/plain"
      status_code  = "403"
    }
  }

  dynamic "condition" {
    for_each = var.blocked
    iterator = match

    content {
      dynamic "query_string" {
        for_each = match.value.queries
        iterator = match

        content {
          key   = match.value.key
          value = match.value.value
        }
      }
    }
  }
}
