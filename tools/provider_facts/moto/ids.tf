# Types whose `id` may repeat an argument. One counts only if all its instances agree, so give a
# second instance to any type with an argument that could also end up in `id`.

resource "aws_vpc" "this" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_vpc" "other" {
  cidr_block = "10.1.0.0/16"
}

resource "aws_subnet" "this" {
  vpc_id            = aws_vpc.this.id
  cidr_block        = "10.0.0.0/24"
  availability_zone = "us-east-1a"
}

resource "aws_subnet" "other" {
  vpc_id            = aws_vpc.this.id
  cidr_block        = "10.0.1.0/24"
  availability_zone = "us-east-1b"
}

resource "aws_route_table" "this" {
  vpc_id = aws_vpc.this.id
}

resource "aws_route_table" "other" {
  vpc_id = aws_vpc.this.id
}

resource "aws_security_group" "this" {
  vpc_id = aws_vpc.this.id
}

resource "aws_key_pair" "this" {
  key_name   = "key"
  public_key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"
}

resource "aws_launch_configuration" "this" {
  name          = "launch"
  image_id      = local.ami
  instance_type = "t3.micro"
}

resource "aws_launch_template" "this" {
  name          = "template"
  image_id      = local.ami
  instance_type = "t3.micro"
}

resource "aws_autoscaling_group" "this" {
  name                = "group"
  min_size            = 0
  max_size            = 0
  vpc_zone_identifier = [aws_subnet.this.id]
  launch_template {
    id = aws_launch_template.this.id
  }
}

resource "aws_autoscaling_policy" "this" {
  name                   = "policy"
  autoscaling_group_name = aws_autoscaling_group.this.name
  adjustment_type        = "ChangeInCapacity"
  scaling_adjustment     = 1
}

resource "aws_s3_bucket" "this" {
  bucket = "bucket"
}

resource "aws_s3_bucket" "other" {
  bucket = "other-bucket"
}

resource "aws_s3_bucket_acl" "this" {
  bucket = aws_s3_bucket.this.bucket
  acl    = "private"
}

resource "aws_s3_bucket_policy" "this" {
  bucket = aws_s3_bucket.this.bucket
  policy = local.share
}

resource "aws_s3_bucket_public_access_block" "this" {
  bucket = aws_s3_bucket.this.bucket
}

resource "aws_s3_bucket_notification" "this" {
  bucket = aws_s3_bucket.this.bucket
}

resource "aws_s3_bucket_ownership_controls" "this" {
  bucket = aws_s3_bucket.this.bucket
  rule {
    object_ownership = "ObjectWriter"
  }
}

resource "aws_s3_bucket_versioning" "this" {
  bucket = aws_s3_bucket.this.bucket
  versioning_configuration {
    status = "Enabled"
  }
}

resource "aws_s3_bucket_versioning" "owned" {
  bucket                = aws_s3_bucket.other.bucket
  expected_bucket_owner = local.account
  versioning_configuration {
    status = "Enabled"
  }
}

resource "aws_s3_bucket_server_side_encryption_configuration" "this" {
  bucket = aws_s3_bucket.this.bucket
  rule {
    apply_server_side_encryption_by_default {
      sse_algorithm = "AES256"
    }
  }
}

resource "aws_s3_bucket_server_side_encryption_configuration" "owned" {
  bucket                = aws_s3_bucket.other.bucket
  expected_bucket_owner = local.account
  rule {
    apply_server_side_encryption_by_default {
      sse_algorithm = "AES256"
    }
  }
}

resource "aws_s3_object" "this" {
  bucket  = aws_s3_bucket.this.bucket
  key     = "object"
  content = "text"
}

resource "aws_iam_user" "this" {
  name = "user"
  path = "/people/"
}

resource "aws_iam_user_login_profile" "this" {
  user = aws_iam_user.this.name
}

resource "aws_iam_group" "this" {
  name = "group"
  path = "/teams/"
}

resource "aws_iam_group_membership" "this" {
  name  = "members"
  group = aws_iam_group.this.name
  users = [aws_iam_user.this.name]
}

resource "aws_iam_role" "this" {
  name               = "role"
  path               = "/services/"
  assume_role_policy = local.trust
}

resource "aws_iam_instance_profile" "this" {
  name = "profile"
  path = "/services/"
  role = aws_iam_role.this.name
}

resource "aws_iam_policy" "this" {
  name   = "policy"
  policy = local.read
}

resource "aws_iam_policy_attachment" "this" {
  name       = "attachment"
  policy_arn = aws_iam_policy.this.arn
  groups     = [aws_iam_group.this.name]
}

resource "aws_iam_account_alias" "this" {
  account_alias = "alias"
}

resource "aws_kms_key" "this" {
  description = "key"
}

resource "aws_kms_key" "other" {
  description = "other"
}

resource "aws_kms_alias" "this" {
  name          = "alias/key"
  target_key_id = aws_kms_key.this.key_id
}

resource "aws_kms_key_policy" "this" {
  key_id = aws_kms_key.other.key_id
  policy = local.share
}

resource "aws_secretsmanager_secret" "this" {
  name = "secret"
}

resource "aws_secretsmanager_secret_policy" "this" {
  secret_arn = aws_secretsmanager_secret.this.arn
  policy     = local.share
}

resource "aws_ssm_parameter" "this" {
  name  = "/parameter"
  type  = "String"
  value = "text"
}

resource "aws_ssm_document" "this" {
  name          = "document"
  document_type = "Command"
  content       = jsonencode({ schemaVersion = "2.2", description = "Nothing", mainSteps = [{ action = "aws:runShellScript", name = "run", inputs = { runCommand = ["true"] } }] })
}

resource "aws_cloudwatch_log_group" "this" {
  name = "logs"
}

resource "aws_cloudwatch_log_stream" "this" {
  name           = "stream"
  log_group_name = aws_cloudwatch_log_group.this.name
}

resource "aws_cloudwatch_log_metric_filter" "this" {
  name           = "filter"
  pattern        = "ERROR"
  log_group_name = aws_cloudwatch_log_group.this.name
  metric_transformation {
    name      = "errors"
    namespace = "app"
    value     = "1"
  }
}

resource "aws_cloudwatch_metric_alarm" "this" {
  alarm_name          = "alarm"
  comparison_operator = "GreaterThanThreshold"
  evaluation_periods  = 1
  metric_name         = "errors"
  namespace           = "app"
  period              = 60
  statistic           = "Sum"
}

resource "aws_cloudwatch_dashboard" "this" {
  dashboard_name = "dashboard"
  dashboard_body = jsonencode({ widgets = [] })
}

resource "aws_cloudwatch_event_bus" "this" {
  name = "bus"
}

resource "aws_cloudwatch_event_rule" "this" {
  name                = "rule"
  schedule_expression = "rate(1 hour)"
}

resource "aws_cloudwatch_event_rule" "on_bus" {
  name           = "rule"
  event_bus_name = aws_cloudwatch_event_bus.this.name
  event_pattern  = jsonencode({ source = ["app"] })
}

resource "aws_dynamodb_table" "this" {
  name         = "table"
  billing_mode = "PAY_PER_REQUEST"
  hash_key     = "key"
  attribute {
    name = "key"
    type = "S"
  }
}

resource "aws_db_subnet_group" "this" {
  name       = "subnets"
  subnet_ids = [aws_subnet.this.id, aws_subnet.other.id]
}

resource "aws_db_parameter_group" "this" {
  name   = "parameters"
  family = "postgres16"
}

resource "aws_db_option_group" "this" {
  name                 = "options"
  engine_name          = "mysql"
  major_engine_version = "8.0"
}

resource "aws_rds_cluster" "this" {
  cluster_identifier = "cluster"
  engine             = "aurora-postgresql"
  master_username    = "owner"
  master_password    = "not-a-secret"
}

resource "aws_rds_cluster_instance" "this" {
  identifier         = "member"
  cluster_identifier = aws_rds_cluster.this.id
  engine             = "aurora-postgresql"
  instance_class     = "db.t3.medium"
}

resource "aws_rds_cluster_parameter_group" "this" {
  name   = "cluster-parameters"
  family = "aurora-postgresql16"
}

resource "aws_elasticache_subnet_group" "this" {
  name       = "subnets"
  subnet_ids = [aws_subnet.this.id, aws_subnet.other.id]
}

resource "aws_redshift_subnet_group" "this" {
  name       = "subnets"
  subnet_ids = [aws_subnet.this.id, aws_subnet.other.id]
}

resource "aws_ecr_repository" "this" {
  name = "repository"
}

resource "aws_ecr_repository_policy" "this" {
  repository = aws_ecr_repository.this.name
  policy     = local.share
}

resource "aws_ecr_lifecycle_policy" "this" {
  repository = aws_ecr_repository.this.name
  policy     = jsonencode({ rules = [{ rulePriority = 1, selection = { tagStatus = "any", countType = "imageCountMoreThan", countNumber = 9 }, action = { type = "expire" } }] })
}

resource "aws_ecs_cluster" "this" {
  name = "cluster"
}

resource "aws_ecs_task_definition" "this" {
  family                = "task"
  container_definitions = jsonencode([{ name = "app", image = "app", memory = 128 }])
}

resource "aws_eks_cluster" "this" {
  name     = "cluster"
  role_arn = aws_iam_role.this.arn
  vpc_config {
    subnet_ids = [aws_subnet.this.id, aws_subnet.other.id]
  }
}

resource "aws_lambda_function" "this" {
  function_name = "function"
  role          = aws_iam_role.this.arn
  package_type  = "Image"
  image_uri     = "${aws_ecr_repository.this.repository_url}:latest"
}

resource "aws_lambda_permission" "this" {
  statement_id  = "statement"
  action        = "lambda:InvokeFunction"
  function_name = aws_lambda_function.this.function_name
  principal     = "sns.amazonaws.com"
}

resource "aws_sns_topic" "this" {
  name = "topic"
}

resource "aws_sns_topic_policy" "this" {
  arn    = aws_sns_topic.this.arn
  policy = local.share
}

resource "aws_sqs_queue" "this" {
  name = "queue"
}

resource "aws_sqs_queue_policy" "this" {
  queue_url = aws_sqs_queue.this.url
  policy    = local.share
}

resource "aws_backup_vault" "this" {
  name = "vault"
}

resource "aws_glue_job" "this" {
  name     = "job"
  role_arn = aws_iam_role.this.arn
  command {
    script_location = "s3://bucket/job.py"
  }
}

resource "aws_ses_domain_identity" "this" {
  domain = "example.com"
}

resource "aws_ses_email_identity" "this" {
  email = "team@example.com"
}

resource "aws_ses_configuration_set" "this" {
  name = "mail"
}

resource "aws_route53_zone" "this" {
  name = "example.com"
}
