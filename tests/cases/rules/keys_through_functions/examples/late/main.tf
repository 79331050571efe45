resource "terraform_data" "src" {
}

module "library" {
  source = "../../library"
  names  = [terraform_data.src.id]
}
