"""A root module with a very large state, for the benchmark."""

from __future__ import annotations

import json
from pathlib import Path

INSTANCES_PER_BLOCK = 500
_BLOCK = """
resource "aws_instance" "group_{n}" {{
  count         = length(local.group_{n})
  ami           = "ami-0abc1234"
  instance_type = "t3.small"
  subnet_id     = "subnet-${{local.group_{n}[count.index]}}"
  tags          = {{ Name = local.group_{n}[count.index] }}
}}
"""


def write_large_root(folder: Path, size: int) -> tuple[Path, Path, Path]:
    """Write two sides that differ in one list, and a state of at least `size` bytes for the first.

    Returns the three paths. An instance takes about 3.5 kB, indented as Terraform writes it.
    """
    folder.mkdir(parents=True)
    groups: list[list[str]] = []
    with (folder / "terraform.tfstate").open("w") as file:
        file.write('{"version": 4, "serial": 1, "lineage": "bench", "resources": [')
        while file.tell() < size:
            names = [f"host-{len(groups)}-{at}" for at in range(INSTANCES_PER_BLOCK)]
            resource = {"mode": "managed", "type": "aws_instance", "name": f"group_{len(groups)}"}
            instances = [_instance(at, name) for at, name in enumerate(names)]
            text = json.dumps({**resource, "instances": instances}, indent=4)
            file.write("," * bool(groups) + text)
            groups.append(names)
        file.write("]}")
    for side, lists in (("before", groups), ("after", [groups[0][1:], *groups[1:]])):
        (folder / side).mkdir()
        for n, names in enumerate(lists):
            source = f"locals {{\n  group_{n} = {json.dumps(names)}\n}}\n{_BLOCK.format(n=n)}"
            (folder / side / f"group_{n}.tf").write_text(source)
    return folder / "before", folder / "after", folder / "terraform.tfstate"


def _instance(at: int, name: str) -> dict[str, object]:
    disk = {"device_name": "/dev/xvda", "encrypted": False, "iops": 3000, "tags": {}}
    attributes = {
        "ami": "ami-0abc1234",
        "arn": f"arn:aws:ec2:us-east-1:123456789012:instance/i-{name}",
        "id": f"i-{name}",
        "instance_type": "t3.small",
        "metadata_options": [{"http_endpoint": "enabled", "http_tokens": "required"}],
        "password_data": f"password-of-{name}",
        "root_block_device": [{**disk, "volume_id": f"vol-{name}", "volume_size": 8}],
        "subnet_id": f"subnet-{name}",
        "tags": {"Name": name},
        "tags_all": {"Name": name},
        **{f"other_attribute_{n}": (None, "", False, f"{name}-{n}")[n % 4] for n in range(48)},
    }
    return {"index_key": at, "attributes": attributes, "sensitive_attributes": []}
