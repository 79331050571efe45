"""Which folders are root modules, and the inputs that each is planned with."""
