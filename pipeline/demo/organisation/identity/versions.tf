terraform {
  backend "s3" {
    bucket = "example-state"
    key    = "identity.tfstate"
    region = "eu-west-1"
  }

  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "~> 6.0"
    }
  }
}
