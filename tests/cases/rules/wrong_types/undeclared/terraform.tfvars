domains = ["a.example.com"]
