"""What past commits did to the identity of instances. Start at `commits`."""
