terraform {
  backend "s3" {
    bucket               = "example-state"
    key                  = "data-platform.tfstate"
    workspace_key_prefix = "workspaces"
    region               = "eu-west-1"
  }

  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "~> 6.0"
    }
  }
}
