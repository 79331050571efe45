# A resource named edit_ARGUMENT changes that one argument. The build stops unless Terraform
# plans for it what the catalogue says.

resource "aws_vpc" "edit_cidr_block" {
  cidr_block = var.edited ? "10.3.0.0/16" : "10.2.0.0/16"
}

resource "aws_vpc" "edit_enable_dns_hostnames" {
  cidr_block           = "10.4.0.0/16"
  enable_dns_hostnames = var.edited
}

resource "aws_vpc" "edit_tags" {
  cidr_block = "10.5.0.0/16"
  tags       = { Name = var.edited ? "b" : "a" }
}

resource "aws_subnet" "edit_cidr_block" {
  vpc_id     = aws_vpc.this.id
  cidr_block = var.edited ? "10.0.3.0/24" : "10.0.2.0/24"
}

resource "aws_subnet" "edit_availability_zone" {
  vpc_id            = aws_vpc.this.id
  cidr_block        = "10.0.4.0/24"
  availability_zone = var.edited ? "us-east-1b" : "us-east-1a"
}

resource "aws_subnet" "edit_map_public_ip_on_launch" {
  vpc_id                  = aws_vpc.this.id
  cidr_block              = "10.0.5.0/24"
  map_public_ip_on_launch = var.edited
}

resource "aws_route_table" "edit_vpc_id" {
  vpc_id = var.edited ? aws_vpc.other.id : aws_vpc.this.id
}

resource "aws_route_table_association" "edit_route_table_id" {
  subnet_id      = aws_subnet.this.id
  route_table_id = var.edited ? aws_route_table.other.id : aws_route_table.this.id
}

resource "aws_route_table_association" "edit_subnet_id" {
  subnet_id      = var.edited ? aws_subnet.this.id : aws_subnet.other.id
  route_table_id = aws_route_table.this.id
}

resource "aws_internet_gateway" "edit_vpc_id" {
  vpc_id = var.edited ? aws_vpc.other.id : aws_vpc.this.id
}

resource "aws_security_group" "edit_name" {
  name = var.edited ? "b" : "a"
}

resource "aws_security_group" "edit_description" {
  description = var.edited ? "b" : "a"
}

resource "aws_security_group" "edit_ingress" {
  ingress {
    from_port   = var.edited ? 81 : 80
    to_port     = 90
    protocol    = "tcp"
    cidr_blocks = ["10.0.0.0/8"]
  }
}

resource "aws_security_group_rule" "edit_cidr_blocks" {
  security_group_id = aws_security_group.this.id
  type              = "ingress"
  from_port         = 22
  to_port           = 22
  protocol          = "tcp"
  cidr_blocks       = [var.edited ? "10.2.0.0/16" : "10.1.0.0/16"]
}

resource "aws_vpc_security_group_ingress_rule" "edit_from_port" {
  security_group_id = aws_security_group.this.id
  ip_protocol       = "tcp"
  from_port         = var.edited ? 81 : 80
  to_port           = 90
  cidr_ipv4         = "10.0.0.0/8"
}

resource "aws_instance" "edit_ami" {
  ami           = var.edited ? "ami-03cf127a" : local.ami
  instance_type = "t3.micro"
}

resource "aws_instance" "edit_subnet_id" {
  ami           = local.ami
  instance_type = "t3.micro"
  subnet_id     = var.edited ? aws_subnet.other.id : aws_subnet.this.id
}

resource "aws_ebs_volume" "edit_size" {
  availability_zone = "us-east-1a"
  size              = var.edited ? 20 : 10
}

resource "aws_ebs_volume" "edit_availability_zone" {
  availability_zone = var.edited ? "us-east-1b" : "us-east-1a"
  size              = 10
}

resource "aws_launch_template" "edit_image_id" {
  image_id = var.edited ? "ami-03cf127a" : local.ami
}

resource "aws_lb_target_group" "edit_port" {
  vpc_id   = aws_vpc.this.id
  protocol = "HTTP"
  port     = var.edited ? 81 : 80
}

resource "aws_s3_bucket" "edit_bucket" {
  bucket = var.edited ? "bucket-b" : "bucket-a"
}

resource "aws_s3_bucket" "edit_force_destroy" {
  bucket        = "bucket-c"
  force_destroy = var.edited
}

resource "aws_s3_object" "edit_key" {
  bucket  = aws_s3_bucket.this.bucket
  key     = var.edited ? "b" : "a"
  content = "text"
}

resource "aws_s3_object" "edit_content" {
  bucket  = aws_s3_bucket.this.bucket
  key     = "c"
  content = var.edited ? "b" : "a"
}

resource "aws_iam_user" "edit_name" {
  name = var.edited ? "b" : "a"
}

resource "aws_iam_group" "edit_name" {
  name = var.edited ? "b" : "a"
}

resource "aws_iam_role" "edit_name" {
  name               = var.edited ? "b" : "a"
  assume_role_policy = local.trust
}

resource "aws_iam_role" "edit_description" {
  description        = var.edited ? "b" : "a"
  assume_role_policy = local.trust
}

resource "aws_iam_policy" "edit_policy" {
  policy = var.edited ? local.write : local.read
}

resource "aws_iam_policy" "edit_description" {
  description = var.edited ? "b" : "a"
  policy      = local.read
}

resource "aws_iam_role_policy" "edit_policy" {
  role   = aws_iam_role.this.name
  policy = var.edited ? local.write : local.read
}

resource "aws_iam_role_policy_attachment" "edit_policy_arn" {
  role       = aws_iam_role.this.name
  policy_arn = var.edited ? "arn:aws:iam::aws:policy/ReadOnlyAccess" : aws_iam_policy.this.arn
}

resource "aws_kms_key" "edit_description" {
  description = var.edited ? "b" : "a"
}

resource "aws_kms_alias" "edit_target_key_id" {
  name          = "alias/edited"
  target_key_id = var.edited ? aws_kms_key.other.key_id : aws_kms_key.this.key_id
}

resource "aws_secretsmanager_secret" "edit_name" {
  name = var.edited ? "b" : "a"
}

resource "aws_ssm_parameter" "edit_name" {
  name  = var.edited ? "/b" : "/a"
  type  = "String"
  value = "text"
}

resource "aws_ssm_parameter" "edit_value" {
  name  = "/c"
  type  = "String"
  value = var.edited ? "b" : "a"
}

resource "aws_cloudwatch_log_group" "edit_name" {
  name = var.edited ? "b" : "a"
}

resource "aws_cloudwatch_log_group" "edit_retention_in_days" {
  name              = "c"
  retention_in_days = var.edited ? 30 : 7
}

resource "aws_dynamodb_table" "edit_name" {
  name         = var.edited ? "table-b" : "table-a"
  billing_mode = "PAY_PER_REQUEST"
  hash_key     = "key"
  attribute {
    name = "key"
    type = "S"
  }
}

resource "aws_ecr_repository" "edit_name" {
  name = var.edited ? "images-b" : "images-a"
}

resource "aws_ecr_repository" "edit_image_tag_mutability" {
  name                 = "images-c"
  image_tag_mutability = var.edited ? "IMMUTABLE" : "MUTABLE"
}

resource "aws_sns_topic" "edit_name" {
  name = var.edited ? "b" : "a"
}

resource "aws_sqs_queue" "edit_name" {
  name = var.edited ? "b" : "a"
}

resource "aws_sqs_queue" "edit_delay_seconds" {
  name          = "c"
  delay_seconds = var.edited ? 2 : 1
}

resource "aws_route53_zone" "edit_name" {
  name = var.edited ? "b.example.com" : "a.example.com"
}

resource "aws_route53_record" "edit_records" {
  zone_id = aws_route53_zone.this.zone_id
  name    = "www.example.com"
  type    = "A"
  ttl     = 60
  records = [var.edited ? "10.0.0.2" : "10.0.0.1"]
}

resource "aws_dynamodb_table" "edit_hash_key" {
  name         = "table-c"
  billing_mode = "PAY_PER_REQUEST"
  hash_key     = var.edited ? "b" : "a"
  attribute {
    name = var.edited ? "b" : "a"
    type = "S"
  }
}
