names = ["ada"]
