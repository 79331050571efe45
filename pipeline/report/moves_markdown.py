"""The moves that a pull request comment offers. Text from the repository is only ever code."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pipeline.analysis.moves.proposal import MoveProposal, RootMoves
from pipeline.report.escaping import markdown_block, markdown_code
from pipeline.report.moves_text import NO_HELP, blocks_by_file, move_lines, totals
from pipeline.report.plan_text import one_line

_MAX_CHARACTERS = 20_000
_MAX_LINES = 30
_MAX_LINE = 400
_COMMAND = "`tfaudit moves`"


def offer_markdown(proposal: MoveProposal) -> list[str]:
    """Return the paragraphs that offer the moves. A script is shown whole or not at all."""
    parts: list[str] = []
    room, is_cut = _MAX_CHARACTERS, False
    for part in _parts(proposal):
        if len(part) > room:
            is_cut = True
        else:
            parts.append(part)
            room -= len(part) + 2
    return parts + [f"There is more than fits here; {_COMMAND} prints it all."] * is_cut


def _parts(proposal: MoveProposal) -> Iterator[str]:
    for each in proposal.roots:
        if each.moves:
            heading = f"**Moves for {_where(each)}.** With them: {totals(each, each.plan)}."
            yield f"{heading}\n\n{_lines(move_lines(each))}"
        if each.obstacles:
            yield f"**{NO_HELP}, in {_where(each)}**\n\n{_lines(each.obstacles)}"
    for path, text in blocks_by_file(proposal).items():
        heading = f"Add to {markdown_code(path)}, or run `tfaudit moves --write`:"
        yield f"{heading}\n\n{markdown_block(text, 'hcl')}"
    for each in proposal.roots:
        if each.script:
            script = markdown_block(each.script.rstrip("\n"), "sh")
            yield (
                "<details><summary>Script to run before the apply</summary>\n\n"
                f"For {_where(each)}. Once it has run, accept the changes that it removes."
                f"\n\n{script}\n\n</details>"
            )


def _where(each: RootMoves) -> str:
    root, environment = map(markdown_code, (each.without.root, each.without.environment))
    return f"{root}, environment {environment}"


def _lines(lines: Sequence[str]) -> str:
    shown = [one_line(line).strip()[:_MAX_LINE] for line in lines[:_MAX_LINES]]
    more = [f"... and {len(lines) - len(shown)} more"] * (len(lines) > len(shown))
    return markdown_block("\n".join([*shown, *more]), "text")
