environment = "staging"

datasets = [
  { name = "billing", owner = "finance" },
  { name = "customers", owner = "sales" },
]
