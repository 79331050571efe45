import subprocess
import sys
from pathlib import Path

import pytest

from pipeline.hcl import grammar


@pytest.fixture(scope="module")
def table():
    return grammar.load_table(legacy=False)


@pytest.fixture
def compilations(monkeypatch, tmp_path, table):
    """Counts compilations without paying for them, with the cache in `tmp_path`."""
    calls = []
    monkeypatch.setattr(grammar, "_compile", lambda text: calls.append(text) or table)
    monkeypatch.setattr(grammar, "_cache_folder", tmp_path)
    return calls


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda _: b"[1, 2]", lambda _: b"\xff", lambda ok: ok.replace(b":1", b":2")],
)
def test_damaged_cache_is_replaced(compilations, tmp_path, damage):
    grammar.load_table(legacy=False)
    (path,) = tmp_path.iterdir()
    intact = path.read_bytes()
    path.write_bytes(damage(intact))
    grammar.load_table(legacy=False)
    grammar.load_table(legacy=False)
    assert len(compilations) == 2
    assert path.read_bytes() == intact


def test_each_grammar_has_its_own_entry(compilations, tmp_path):
    grammar.load_table(legacy=False)
    grammar.load_table(legacy=True)
    assert len(set(compilations)) == len(list(tmp_path.iterdir())) == 2


def test_unwritable_cache_is_no_obstacle(compilations, tmp_path, table):
    (tmp_path / "file").touch()
    grammar.use_cache(tmp_path / "file" / "cache")
    assert grammar.load_table(legacy=False) == table


def test_only_a_cold_start_imports_lark(tmp_path):
    script = (
        "import sys; from pipeline.hcl import parser; parser.use_cache(sys.argv[1]);"
        "print(parser.parse_expression('1').value, 'lark' in sys.modules)"
    )
    command = [sys.executable, "-c", script, tmp_path]
    root = Path(__file__).parents[2]
    runs = [subprocess.check_output(command, cwd=root, text=True) for _ in range(2)]
    assert runs == ["1 True\n", "1 False\n"]
