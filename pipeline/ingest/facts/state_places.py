"""Which state a module keeps and which it reads, where the settings are written out."""

from __future__ import annotations

from pipeline.ingest.facts.rows import Rows
from pipeline.terraform.configs.model import Module
from pipeline.terraform.roots.state_places import kept_places, read_place


def record(rows: Rows, module: Module) -> None:
    """Add a row for the module's backend, and for each `terraform_remote_state`."""

    def add(path: str, address: str | None, place: str) -> None:
        rows.add(
            "state_place_facts", module_dir=module.folder, path=path, address=address, place=place
        )

    for path, kept in kept_places(module):
        add(path, None, kept)
    for data in module.resources.values():
        if data.type == "terraform_remote_state" and (read := read_place(data)):
            add(data.file.path, data.address, read)
