"""Whatever evaluation finds for one set of inputs lies within what lineage allows for all."""

import re
from random import Random

import pytest

from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.values.types import kind_of
from pipeline.terraform.values.unknowns import is_known
from tests.support.lineage import traced
from tests.support.plans import block, resource
from tests.support.projects import project_of

BLOCKS = 60
# `<N>` is a number, `<B>` a bool, `<S>` a string, `<L>` a list, `<T>` a set and `<M>` a map.
LEAVES = {
    "N": ["0", "1", "2", "5", "-3", "var.n"],
    "B": ["var.on", "!var.on"],
    "S": ['"a"', '"b"', '""', '"a,b"', "var.text"],
    "L": ["[]", '["a"]', '[""]', '["a", "b", "a"]', "var.names"],
    "T": ["toset([])", 'toset(["a", "b"])'],
    "M": ["{}", '{ a = "x" }', '{ a = "x", b = "y" }', "var.tags"],
}
FORMS = {
    "N": """(<N> + <N>); (<N> - <N>); (<N> * <N>); (<N> % <N>); -(<N>); (<B> ? <N> : <N>);
        ceil(<N> / <N>); floor(<N> / <N>); ceil(<N> / 2); floor(<N> / 2); min(<N>, <N>);
        max(<N>, <N>); max([<N>, <N>]...); min([<N>, <N>]...); signum(<N>); abs(<N>);
        length(<L>); length(<T>); length(<M>); length(<S>); tonumber(tostring(<N>));
        sum([<N>, <N>]); try(<N>, <N>); coalesce(<N>, <N>); element([<N>, <N>], <N>); one([<N>]);
        lookup({ a = <N> }, <S>, <N>); [<N>, <N>][1]; index(<L>, <S>)""",
    "B": "(<N> > <N>); (<S> == <S>); (<B> && <B>); contains(<L>, <S>)",
    "S": 'join(",", <L>); tostring(<N>); "${<S>}-x"; (<B> ? <S> : <S>); lookup(<M>, "a", <S>)',
    "L": """[<S>, <S>]; concat(<L>, <L>); concat([<L>, <L>]...); distinct(<L>); compact(<L>);
        sort(<L>); reverse(<L>); tolist(<T>); keys(<M>); values(<M>); split(",", <S>);
        slice(<L>, <N>, <N>); slice(<L>, 0, 1); flatten([<L>, <S>]); flatten(chunklist(<L>, 2));
        flatten([for x in <L> : <L>]); coalescelist(<L>, <L>); (<B> ? <L> : <L>); try(<L>, <L>);
        [for x in <L> : x]; [for x in <T> : x if <B>]; [for k, v in <M> : k]; <L>[*]; <S>[*];
        [for i in range(<N>) : "n${i}"]; [for i in range(<N>, <N>) : "n${i}"];
        [for p in setproduct(<L>, <L>) : join("", p)]; formatlist("%s%s", <L>, <S>);
        formatlist("%s", <S>); matchkeys(<L>, <L>, <L>)""",
    "T": """toset(<L>); setunion(<T>, <T>); setsubtract(<T>, <T>); setintersection(<T>, <T>);
        (<B> ? <T> : <T>); (<B> ? <T> : [])""",
    "M": """merge(<M>, <M>); merge([<M>, <M>]...); tomap(<M>); (<B> ? <M> : <M>);
        { (<S>) = "x", (<S>) = "y" }; { for i, x in <L> : i => x }; { for x in <T> : x => x };
        { for k, v in <M> : k => v if <B> }; zipmap([<S>, <S>], ["x", "y"]); zipmap(<L>, <L>)""",
}
KINDS = {"tuple": "list", "object": "map"}


def expression(random, kind, depth):
    if depth == 0 or random.random() < 0.15:
        return random.choice(LEAVES[kind])
    form = random.choice(FORMS[kind].split(";")).strip()
    return re.sub("<([A-Z])>", lambda hole: expression(random, hole[1], depth - 1), form)


def variables(random):
    """Lineage takes a number that comes from outside to be at least zero."""
    defaults = {
        "n": ("number", ["0", "1", "4"]),
        "on": ("bool", ["true", "false"]),
        "text": ("string", ['"a"', '"c,d,e"']),
        "names": ("list(string)", ["[]", '["a"]', '["c", "d", "c", "e"]']),
        "tags": ("map(string)", ["{}", '{ a = "1", c = "2", d = "3" }']),
    }
    return "".join(
        block(f'variable "{name}"', f"type = {type}; default = {random.choice(values)}")
        for name, (type, values) in defaults.items()
    )


@pytest.mark.parametrize("seed", range(15))
def test_bounds_and_certain_kinds_hold_for_what_evaluation_finds(seed):
    random = Random(seed)
    text, expressions = variables(random), {}
    for name in (f"b{number}" for number in range(BLOCKS)):
        kind = random.choice("NNNLLTM")
        expressions[name] = expression(random, kind, random.randint(1, 3))
        meta = {"N": "count = @", "L": "count = length(@)"}.get(kind, "for_each = @")
        text += block("locals", f"{name} = {expressions[name]}")
        text += resource(name, meta.replace("@", f"local.{name}"))
        text += resource(f"{name}_itself", f"for_each = local.{name}")
    project, repetitions = project_of(text), traced(text)
    root = Evaluation(project.loader, project.environments(".")[0], project.catalogue).root

    wrong, expanded = [], 0
    for name, source in expressions.items():
        if not is_known(value := root.local(name)):
            continue
        itself = repetitions[f"terraform_data.{name}_itself"].shape
        kind = KINDS.get(kind_of(value), kind_of(value))
        if itself.exact and itself.kind not in ("any", kind):
            wrong.append(f"{source} is a {kind}, not a {itself.kind}")
        # A negative count has no instances, but its bounds decide whether a rule says so.
        if kind == "number" and not itself.low <= value <= itself.high:
            wrong.append(f"{source} is {value}, not {itself.low} to {itself.high}")
        if (keys := root.block(f"terraform_data.{name}").expansion.keys) is not None:
            expanded += 1
            shape = repetitions[f"terraform_data.{name}"].shape
            if not shape.low <= len(keys) <= shape.high:
                wrong.append(f"{source} gives {len(keys)}, not {shape.low} to {shape.high}")
    assert not wrong, "\n".join(wrong)
    assert expanded > BLOCKS / 2
