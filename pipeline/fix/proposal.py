"""Every fix for a project, as one consistent set of new files."""

from __future__ import annotations

from pipeline.fix.conversion import Converter, Fixes
from pipeline.fix.corrections import correct
from pipeline.fix.outcomes import Request
from pipeline.fix.project import Project


def propose(project: Project, request: Request) -> Fixes:
    """The small fixes come first: until they are made, there is no plan to keep empty."""
    small = correct(project, request)
    large = Converter(project.edited(small.files) if small.files else project, request).convert()
    return Fixes(
        small.files | large.files,
        small.outcomes + large.outcomes,
        small.applied + large.applied,
        large.scripts,
    )
