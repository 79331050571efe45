"""Renders the files in templates/."""

from __future__ import annotations

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

from pipeline.report import escaping, grouping, links, wording

TEMPLATES = Path(__file__).parent / "templates"


def render(template: str, **variables: object) -> str:
    return _environment().get_template(template).render(variables)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=select_autoescape(["html.j2"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "text": escaping.markdown_text,
        "code": escaping.markdown_code,
        "cell": lambda text: escaping.markdown_code(text, in_table=True),
        "fenced": escaping.markdown_block,
        "printable": escaping.printable,
        "counted": wording.counted,
        "number": "{:,}".format,
        "day": wording.day,
        "share": wording.share,
        "prose": escaping.html_prose,
        "breakable": escaping.html_address,
        "prose_md": escaping.markdown_prose,
        "alike": grouping.group_gaps,
    }
    environment.globals |= {
        "place": wording.place,
        "previous_run": wording.previous_run,
        "incident_search": wording.incident_search,
        "state_coverage": wording.state_coverage,
        "fix_command": wording.fix_command,
        "why_no_command": wording.why_no_command,
        "view": links.view,
        "line_url": links.line_url,
        "commit_url": links.commit_url,
    }
    return environment
