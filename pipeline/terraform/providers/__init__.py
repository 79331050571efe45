"""What the providers say about their resource types."""
