"""The one wrapper around every function: arity, conversion, unknowns, marks and limits."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol, TypeVar
from uuid import uuid4

from pipeline.sources.tree import Tree
from pipeline.terraform.functions.limits import check_characters, check_values
from pipeline.terraform.values.conversion import convert
from pipeline.terraform.values.model import (
    ANY,
    STRING,
    Cause,
    EvalError,
    Map,
    Number,
    Reason,
    Sensitive,
    Seq,
    Type,
    Undecided,
    Unknown,
    Value,
)
from pipeline.terraform.values.unknowns import (
    Summary,
    derived,
    is_sensitive,
    mark,
    peel,
    summarise_all,
    unmark,
)

STRINGS = Type("list", STRING)
ANY_LIST = Type("list", ANY)

# What a call costs of the evaluator's budget, in steps.
_VALUES_PER_STEP = 8
_CHARACTERS_PER_STEP = 2000
_STEPS_PER_LIMIT = 50_000


class Host(Protocol):
    """What functions need from the evaluator."""

    @property
    def tree(self) -> Tree: ...

    @property
    def cwd(self) -> str:
        """The root module's folder, where relative paths start."""

    def render(self, template_text: str, variables: Mapping[str, Value], /) -> Value: ...

    def spend(self, steps: int, /) -> None: ...


class Nullable(NamedTuple):
    """A parameter that accepts null."""

    type: Type


class Pending(Exception):
    """The result depends on an unknown argument. Carries what is known of it anyway.

    `evidence` is as in `Undecided`.
    """

    def __init__(
        self,
        type: Type | None = None,
        *,
        prefix: str = "",
        length: int | None = None,
        evidence: str = "",
    ) -> None:
        self.evidence = evidence
        self.type = type
        self.prefix = prefix
        self.length = length


@dataclass(frozen=True, slots=True)
class Function:
    """A function and what the wrapper does for it.

    `needs`: the body runs only if arguments are known at every depth (`all`), known themselves but
    perhaps not their elements (`shape`), or in any case (`nothing`).
    `marks`: the result is sensitive if anything in an argument is (`deep`), if an argument itself
    is (`top`), or as the body decides (`own`). The body sees only the marks that are left.
    `walks`: its work grows with its arguments.
    """

    body: Callable[..., Value]
    params: tuple[Type | Nullable, ...]
    rest: Type | Nullable | None = None
    returns: Type = ANY
    needs: Literal["all", "shape", "nothing"] = "all"
    marks: Literal["deep", "top", "own"] = "deep"
    nullable: bool = False
    hosted: bool = False
    walks: bool = True


FUNCTIONS: dict[str, Function] = {}

Implementation = TypeVar("Implementation", bound=Callable[..., Value])


def function(
    name: str, *params: Type | Nullable, **traits: Any
) -> Callable[[Implementation], Implementation]:
    """Register a function. `traits` are the fields of `Function`."""

    def register(body: Implementation) -> Implementation:
        FUNCTIONS[name] = Function(body, params, **traits)
        return body

    return register


def call(name: str, args: Sequence[Value], host: Host) -> Value:
    """Return the result of a function.

    Raises `EvalError` where Terraform would fail. Its message never quotes an argument.
    """
    name = name.removeprefix("core::")
    try:
        return _call(name, args, host)
    except EvalError as error:
        raise EvalError(f"{name}(): {error}") from None
    except RecursionError:
        reason = Reason(Cause.LIMIT, f"data nested too deep for {name}()")
        # The arguments are too deep to identify, so the result must equal no other.
        return Unknown(uuid4().bytes, frozenset({reason}))


def _call(name: str, args: Sequence[Value], host: Host) -> Value:
    spec = FUNCTIONS.get(name)
    given = summarise_all(args)
    if spec is None:
        result: Value = derived(name, *args, reason=Reason(Cause.UNSUPPORTED, f"{name}()"))
        return mark(result) if given.sensitive else result
    sensitive = False
    if given.sensitive and spec.marks != "own":
        sensitive = spec.marks == "deep" or any(isinstance(arg, Sensitive) for arg in args)
        args = [unmark(arg) if spec.marks == "deep" else peel(arg) for arg in args]
    args = _converted(spec, args)
    try:
        result = _run(spec, args, given, host)
    except Pending as pending:
        result = derived(
            (name, pending.evidence),
            *args,
            type=pending.type or spec.returns,
            not_null=not spec.nullable,
            prefix=pending.prefix,
            length=pending.length,
        )
        sensitive = sensitive or (spec.marks == "own" and any(map(is_sensitive, args)))
    except Undecided as undecided:
        reason = undecided.reason
        if reason.cause is Cause.LIMIT:
            host.spend(_STEPS_PER_LIMIT)
        elif reason.cause is Cause.OUTSIDE and given.sensitive:
            reason = Reason(reason.cause, f"{name}() of a sensitive value")
        operation = (name, host.cwd if spec.hosted else None, undecided.evidence)
        result = derived(operation, *args, type=spec.returns, reason=reason)
        sensitive = given.sensitive
    return mark(result) if sensitive else result


def _converted(spec: Function, args: Sequence[Value]) -> list[Value]:
    extra = len(args) - len(spec.params)
    if extra < 0 or (extra and spec.rest is None):
        raise EvalError("too many arguments" if extra > 0 else "not enough arguments")
    params = spec.params + (spec.rest,) * extra if spec.rest else spec.params
    converted = []
    for param, arg in zip(params, args, strict=True):
        if isinstance(param, Nullable):
            param = param.type
        elif peel(arg) is None:
            raise EvalError("argument must not be null")
        converted.append(convert(arg, param))
    return converted


def _run(spec: Function, args: Sequence[Value], given: Summary, host: Host) -> Value:
    if spec.walks:
        check_values(given.size)
        host.spend(given.size // _VALUES_PER_STEP + given.characters // _CHARACTERS_PER_STEP)
    if spec.needs != "nothing" and (
        (spec.needs == "all" and not given.known)
        or any(isinstance(peel(arg), Unknown) for arg in args)
    ):
        raise Pending
    result = spec.body(host, *args) if spec.hosted else spec.body(*args)
    if isinstance(result, str):
        check_characters(len(result))
        if len(result) > given.characters + _CHARACTERS_PER_STEP:
            host.spend(len(result) // _CHARACTERS_PER_STEP)
        return normal(result)
    if spec.walks and isinstance(result, (Seq, Map)):
        host.spend(len(result.items) // _VALUES_PER_STEP)
    return result


def normal(text: str) -> str:
    """Return the text in Unicode's composed form, as Terraform keeps every string."""
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def whole(number: Number) -> int:
    if not -(1 << 63) <= number < 1 << 63 or number != int(number):
        raise EvalError("a whole number that fits in 64 bits is required")
    return int(number)


def texts(strings: Seq) -> list[str]:
    """Return the items of a known list of strings, none of which may be null."""
    items = [item for item in strings.items if isinstance(item, str)]
    if len(items) != len(strings.items):
        raise EvalError("the list must not contain null")
    return items


def string_list(items: Sequence[Value]) -> Seq:
    return Seq(tuple(items), "list", STRING)
