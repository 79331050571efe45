variable "prefix" {
  type = string
}

variable "datasets" {
  type = list(object({ name = string, owner = string }))
}

resource "aws_s3_bucket" "dataset" {
  count  = length(var.datasets)
  bucket = "${var.prefix}-${var.datasets[count.index].name}"
  tags   = { Owner = var.datasets[count.index].owner }
}

output "bucket_arns" {
  value = aws_s3_bucket.dataset[*].arn
}

output "billing_bucket_arn" {
  value = aws_s3_bucket.dataset[0].arn
}
