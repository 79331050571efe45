resource "aws_cloudwatch_metric_alarm" "errors" {
  alarm_name          = "edge-errors"
  namespace           = "AWS/ApplicationELB"
  metric_name         = "HTTPCode_ELB_5XX_Count"
  statistic           = "Sum"
  period              = 300
  evaluation_periods  = 2
  comparison_operator = "GreaterThanThreshold"
  threshold           = 50
}

resource "aws_cloudwatch_metric_alarm" "rejected" {
  alarm_name          = "edge-rejected"
  namespace           = "AWS/ApplicationELB"
  metric_name         = "RejectedConnectionCount"
  statistic           = "Sum"
  period              = 300
  evaluation_periods  = 2
  comparison_operator = "GreaterThanThreshold"
  threshold           = 50
}

resource "aws_cloudwatch_metric_alarm" "tls" {
  alarm_name          = "edge-tls"
  namespace           = "AWS/ApplicationELB"
  metric_name         = "ClientTLSNegotiationErrorCount"
  statistic           = "Sum"
  period              = 300
  evaluation_periods  = 2
  comparison_operator = "GreaterThanThreshold"
  threshold           = 50
}
