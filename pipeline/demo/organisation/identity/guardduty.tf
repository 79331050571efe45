locals {
  agents = ["EKS_ADDON_MANAGEMENT", "ECS_FARGATE_AGENT_MANAGEMENT"]
}

resource "aws_guardduty_detector" "main" {}

resource "aws_guardduty_organization_configuration_feature" "runtime" {
  detector_id = aws_guardduty_detector.main.id
  name        = "RUNTIME_MONITORING"
  auto_enable = "ALL"

  dynamic "additional_configuration" {
    for_each = local.agents
    content {
      name        = additional_configuration.value
      auto_enable = "NEW"
    }
  }
}
