terraform {
  source = "../module"
}

generate "variables" {
  path      = "variables.tf"
  if_exists = "overwrite"
  contents  = "variable \"domains\" { type = set(string) }"
}

inputs = {
  domains = ["a.example", "b.example"]
}
