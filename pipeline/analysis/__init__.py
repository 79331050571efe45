"""What tfaudit concludes from Terraform's semantics. Start at `project.open_project`."""
