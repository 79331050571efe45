#: judges=ordered-blocks

variable "parts" {
  type = list(object({ name = string }))
}

variable "by_name" {
  type = map(object({ name = string }))
}

variable "sidecar" {
  type = object({ name = string })
}

resource "azurerm_container_group" "listed" { #: expect=ordered-blocks
  dynamic "container" {
    for_each = var.parts
    content {
      name = container.value.name
    }
  }
}

resource "azurerm_container_group" "filtered" { #: expect=ordered-blocks
  dynamic "container" {
    for_each = [for part in var.parts : part if part.name != ""]
    content {
      name = container.value.name
    }
  }
}

resource "azurerm_container_group" "mapped" {
  dynamic "container" {
    for_each = var.by_name
    content {
      name = container.value.name
    }
  }
}

resource "azurerm_container_group" "values_of_map" {
  dynamic "container" {
    for_each = values(var.by_name)
    content {
      name = container.value.name
    }
  }
}

resource "azurerm_container_group" "keyed" {
  dynamic "container" {
    for_each = { for part in var.parts : part.name => part }
    content {
      name = container.value.name
    }
  }
}

resource "azurerm_container_group" "sorted" {
  dynamic "container" {
    for_each = [for name in sort(var.parts[*].name) : { name = name }]
    content {
      name = container.value.name
    }
  }
}

resource "azurerm_container_group" "switched" {
  dynamic "container" {
    for_each = var.sidecar == null ? [] : [var.sidecar]
    content {
      name = container.value.name
    }
  }
}

resource "azurerm_container_group" "run_in_order" {
  dynamic "init_container" {
    for_each = var.parts
    content {
      name = init_container.value.name
    }
  }
}

resource "azurerm_container_group" "updated" {
  dynamic "container" {
    for_each = var.parts
    content {
      cpu_limit = length(container.value.name)
    }
  }
}

resource "azurerm_container_group" "ignored" {
  dynamic "container" {
    for_each = var.parts
    content {
      name = container.value.name
    }
  }
  lifecycle {
    ignore_changes = [container]
  }
}

variable "anything" {}

resource "azurerm_container_group" "one_or_none" {
  dynamic "container" {
    for_each = var.anything[*]
    content {
      name = container.value.name
    }
  }
}

resource "aws_instance" "takes_one" {
  dynamic "root_block_device" {
    for_each = var.parts
    content {
      kms_key_id = root_block_device.value.name
    }
  }
}

resource "google_compute_instance_template" "numbered" { #: expect=ordered-blocks
  dynamic "network_interface" {
    for_each = var.parts
    content {
      network = network_interface.value.name
    }
  }
}
