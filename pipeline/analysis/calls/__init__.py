"""What a call to a third-party module does, in terms of the inputs that its caller can edit."""
