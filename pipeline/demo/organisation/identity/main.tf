locals {
  teams = ["data", "network", "security", "web"]

  deploy_policies = [
    "arn:aws:iam::aws:policy/AmazonEC2ReadOnlyAccess",
    "arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess",
    "arn:aws:iam::aws:policy/CloudWatchLogsFullAccess",
  ]
}

resource "aws_iam_group" "team" {
  for_each = toset(local.teams)
  name     = each.value
}

moved {
  from = aws_iam_group.team[0]
  to   = aws_iam_group.team["data"]
}

moved {
  from = aws_iam_group.team[1]
  to   = aws_iam_group.team["network"]
}

moved {
  from = aws_iam_group.team[2]
  to   = aws_iam_group.team["security"]
}

moved {
  from = aws_iam_group.team[3]
  to   = aws_iam_group.team["web"]
}

resource "aws_iam_role_policy_attachment" "deploy" {
  for_each   = { for i, arn in local.deploy_policies : i => arn }
  role       = "deploy"
  policy_arn = each.value
}
