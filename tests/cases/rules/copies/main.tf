#: judges=copied-blocks

resource "example_rule" "only_two_a" {
  port      = 80
  protocol  = "tcp"
  direction = "in"
}

resource "example_rule" "only_two_b" {
  port      = 443
  protocol  = "tcp"
  direction = "in"
}

resource "example_tag" "tiny_a" {
  name = "a"
}

resource "example_tag" "tiny_b" {
  name = "b"
}

resource "example_tag" "tiny_c" {
  name = "c"
}

resource "example_trail" "east" {
  provider = example.east
  name     = "east"
  days     = 7
  enabled  = true
}

resource "example_trail" "west" {
  provider = example.west
  name     = "west"
  days     = 7
  enabled  = true
}

resource "example_trail" "north" {
  provider = example.north
  name     = "north"
  days     = 7
  enabled  = true
}

module "queue_a" { #: expect=copied-blocks
  source    = "example/queue/example"
  name      = "a"
  retention = 60
  encrypted = true
}

module "queue_b" {
  source    = "example/queue/example"
  encrypted = true
  name      = "b"
  retention = 60
}

module "queue_c" {
  source    = "example/queue/example"
  name      = "c"
  retention = (60)
  encrypted = true
}
