#: judges=index-drift,positional-key,positional-value,pinned-index
locals {
  subnets = ["subnet-1", "subnet-2", "subnet-3"]
}

module "share" { #: expect=positional-key
  source  = "example/share/aws"
  targets = { for n, id in local.subnets : n => { subnet_id = id } }
}
