variable "environment" {
  type = string
}

variable "datasets" {
  description = "Each dataset has a bucket of its own."
  type        = list(object({ name = string, owner = string }))
}

module "datasets" {
  source   = "./modules/datasets"
  prefix   = "example-${var.environment}"
  datasets = var.datasets
}

resource "aws_s3_bucket" "query_results" {
  bucket = "example-${var.environment}-query-results"
}

resource "aws_s3_bucket_versioning" "query_results" {
  count  = var.environment == "production" ? 1 : 0
  bucket = aws_s3_bucket.query_results.id

  versioning_configuration {
    status = "Enabled"
  }
}
