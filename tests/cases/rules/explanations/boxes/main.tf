variable "images" {
  type = list(string)
}

resource "aws_instance" "fixed" { #: expect=index-drift
  count = 3
  ami   = var.images[count.index]
}
