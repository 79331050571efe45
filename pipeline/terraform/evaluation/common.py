"""What all the evaluations of one loader's modules have in common, so that it is found once."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from weakref import WeakKeyDictionary

from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.configs.references import FreeNames, Traversals
from pipeline.terraform.evaluation.legacy import interpolates, suits_0_11
from pipeline.terraform.evaluation.literals import Literals
from pipeline.terraform.values.model import Type


@dataclass(frozen=True)
class Common:
    """The caches that a loader's evaluations share. Nothing here may refer to the loader.

    `runaways` are the declarations that have had a value run out of steps.
    """

    free_names: FreeNames = field(default_factory=FreeNames)
    traversals: Traversals = field(default_factory=Traversals)
    literals: Literals = field(default_factory=Literals)
    declared_types: dict[Declaration, Type] = field(default_factory=dict)
    runaways: set[Declaration] = field(default_factory=set)
    suits_0_11: Callable[[Module], bool] = field(default_factory=lambda: cache(suits_0_11))
    interpolates: Callable[[Module], bool] = field(default_factory=lambda: cache(interpolates))


_BY_LOADER: WeakKeyDictionary[Loader, Common] = WeakKeyDictionary()


def common_to(loader: Loader) -> Common:
    if loader not in _BY_LOADER:
        _BY_LOADER[loader] = Common()
    return _BY_LOADER[loader]
