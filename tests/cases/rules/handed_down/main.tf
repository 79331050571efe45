#: judges=index-drift,positional-key,positional-value

variable "names" {
  type = list(string)
}

resource "terraform_data" "nodes" { #: pattern=pool
  count = 3
}

module "pool" {
  source   = "./pool"
  node_ids = terraform_data.nodes[*].id
}

module "by_index" { #: pattern=positional expect=index-drift
  source = "./by_index"
  count  = length(var.names)
  names  = var.names
  index  = count.index
}

module "numbered" {
  source = "./numbered"
  rules  = { for i, name in var.names : "rule-${i}" => name }
  label  = "fixed"
}

resource "terraform_data" "pool_from_output" { #: pattern=pool
  count = 3
  input = module.pool.disk_ids[count.index]
}
