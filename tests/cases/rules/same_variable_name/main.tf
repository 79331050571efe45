#: judges=index-drift
variable "reserved" {
  type    = list(string)
  default = []
}

module "pick" {
  source   = "./pick"
  nodes    = var.nodes
  reserved = var.reserved
}

module "bind" {
  source    = "./bind"
  nodes     = var.nodes
  reserved = module.pick.reserved
}

variable "nodes" {
  default = 2
}
