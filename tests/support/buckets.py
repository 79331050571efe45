"""Root modules with an s3 backend, and states for them as Terraform writes them."""

import json


def backend(key, bucket="b"):
    return f'terraform {{\nbackend "s3" {{\nbucket = "{bucket}"\nkey = "{key}"\n}}\n}}\n'


def remote_state(key, bucket="b"):
    config = f'{{ bucket = "{bucket}", key = "{key}" }}'
    return f'data "terraform_remote_state" "r" {{\nbackend = "s3"\nconfig = {config}\n}}\n'


def queues(collection):
    return f"""locals {{ l = {collection} }}
resource "aws_sqs_queue" "q" {{
  count = length(local.l)
  name  = local.l[count.index]
}}
"""


def resource(address, instances, **more):
    """`instances` has each one's attributes: in a list by index, or in a dict by key."""
    *data, kind, name = address.split(".")
    pairs = instances.items() if isinstance(instances, dict) else enumerate(instances)
    listed = [
        {"attributes": attributes} | ({} if key is None else {"index_key": key})
        for key, attributes in pairs
    ]
    mode = "data" if data else "managed"
    return {"mode": mode, "type": kind, "name": name, "instances": listed, **more}


def stored_queues(*names, **more):
    return resource("aws_sqs_queue.q", [{"name": n, "id": f"url/{n}"} for n in names], **more)


def state(*resources, **outputs):
    listed = {
        name: {"value": value, "type": ["list", "string"]} if isinstance(value, list) else value
        for name, value in outputs.items()
    }
    document = {"version": 4, "terraform_version": "1.15.5", "serial": 1, "lineage": "l"}
    return json.dumps(document | {"outputs": listed, "resources": resources})
