users = [{ team = "a" }, { team = "a" }]
