"""The commands in docs/tutorial.md print what the page shows."""

import re
import shlex
import subprocess

from tests.support.cli import PROJECT, tfaudit

PAGE = (PROJECT / "docs" / "tutorial.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)


def steps():
    """Return each command with the output shown for it."""
    return re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks("console")), re.MULTILINE)


def output_of(command, folder):
    program, *arguments = shlex.split(command)
    if program != "tfaudit":
        return subprocess.check_output(command, shell=True, cwd=folder, text=True)
    result = tfaudit(*arguments, cwd=folder)
    assert result.status == 0, result.stderr
    return result.stderr + result.stdout


def is_shown_as(output, shown):
    """Return whether the lines are the same, where a line of `...` stands for any lines."""
    lines = shown.splitlines(keepends=True)
    pattern = "".join(r"(?:.*\n)*" if line == "...\n" else re.escape(line) for line in lines)
    return re.fullmatch(pattern, output) is not None


def test_each_command_prints_what_the_page_shows(tmp_path):
    [configuration] = blocks("hcl")
    (tmp_path / "infra").mkdir()
    (tmp_path / "infra" / "main.tf").write_text(configuration)
    ours = [step for step in steps() if not step[0].startswith("terraform ")]
    subcommands = [command.split()[1] for command, _ in ours if command.startswith("tfaudit ")]
    assert subcommands == ["run", "diff", "fix", "run", "diff"]
    for command, shown in ours:
        output = output_of(command, tmp_path)
        assert is_shown_as(output, shown), f"$ {command}\n{output}"
