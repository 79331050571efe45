#: judges=index-drift
variable "zones" {
  default = ["a", "b", "c"]
}

resource "google_compute_instance" "jump" { #: expect=index-drift
  count = "${length(var.zones)}"
  name  = "jump-${element(var.zones, count.index)}"
  zone  = "${element(var.zones, count.index)}"

  metadata {
    "start-up" = "true"
  }
}
