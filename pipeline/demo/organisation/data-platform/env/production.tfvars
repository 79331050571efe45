environment = "production"

datasets = [
  { name = "billing", owner = "finance" },
  { name = "customers", owner = "sales" },
  { name = "events", owner = "product" },
  { name = "invoices", owner = "finance" },
  { name = "telemetry", owner = "platform" },
]
