module "boxes" {
  source = "../boxes"
  images = ["ami-1", "ami-2", "ami-3"]
}
