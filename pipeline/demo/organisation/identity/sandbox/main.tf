variable "api_tokens" {
  type      = map(string)
  sensitive = true
}

variable "visitors" {
  type    = list(string)
  default = ["auditor", "contractor"]
}

resource "aws_ssm_parameter" "token" {
  for_each = var.api_tokens
  name     = "/sandbox/tokens/${each.key}"
  type     = "SecureString"
  value    = each.value
}

resource "aws_iam_user" "visitor" {
  for_each = var.visitors
  name     = each.value
}
