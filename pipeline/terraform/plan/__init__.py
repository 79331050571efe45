"""Predicts Terraform's plan from two configurations. Start at `prediction.Prediction`."""
