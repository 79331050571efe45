variable "subnets" {
  type = list(string)
}

variable "note" {
  default = ""
}

resource "aws_instance" "box" {
  subnet_id = var.subnets[0]
  tags      = { Note = var.note }
}
