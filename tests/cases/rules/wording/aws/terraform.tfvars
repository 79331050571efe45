# Each team has a bucket.
teams = [
  { name = "ada", owner = "x" },
  { name = "bo", owner = "y" },
  { name = "cy", owner = "z" },
]
