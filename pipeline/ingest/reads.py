"""What an extraction asked of the repositories, and whether the answers still hold.

Extraction is a pure function of those answers, so while they hold its facts do too.
"""

from __future__ import annotations

import contextlib
import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from pipeline.sources.modules.addresses import without_secrets
from pipeline.sources.modules.remote import ModuleRequest, RemoteModule
from pipeline.sources.modules.resolver import ModuleResolver
from pipeline.sources.snapshot import Snapshot
from pipeline.sources.state_folder import StateFolder
from pipeline.sources.tree import Entry, Missing, Tree, Unavailable, Unreadable

T = TypeVar("T")

# The number of a tree (0 is the group's own), a method of `Tree` or `remote`, and its arguments.
# Those to the folder of states have the method `states`, and its own method as the first argument.
Question = tuple[int, str, *tuple[str | None, ...]]
TreeRead = tuple[Question, str]


@dataclass
class Recorder:
    """Hands out the `tree`, `remote` and `states` for one extraction, and notes their use.

    `settled` turns false when something could not be read that may be readable next time.
    `asked` also notes questions that were answered before, and may be cleared.
    """

    resolver: ModuleResolver
    repo: str
    states: StateFolder | None = None
    answers: dict[Question, str] = field(default_factory=dict)
    settled: bool = True
    asked: dict[Question, None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._snapshot = self.resolver.snapshots[self.repo]
        self.tree = _WatchedTree(self.resolver.tree(self._snapshot), self, 0)
        self._trees = [self.tree]
        self._numbers: dict[Snapshot, int] = {}
        self.states = self.states and replace(self.states, watch=self._note_state)

    def _note_state(self, method: str, argument: str, answer: object) -> None:
        question: Question = (0, "states", method, argument)
        self.asked[question] = None
        if question not in self.answers:
            self.answers[question] = _summary(answer)

    def remote(self, request: ModuleRequest) -> RemoteModule | str:
        request = request._replace(source=without_secrets(request.source))  # Questions are stored.
        question: Question = (0, "remote", *request)
        self.asked[question] = None
        if isinstance(target := self.resolver.locate(request, self._snapshot.folder), str):
            self.answers[question] = _summary(target)
            return target
        snapshot, folder, package = target
        number = self._numbers.setdefault(snapshot, len(self._trees))
        if number == len(self._trees):
            self._trees.append(_WatchedTree(self.resolver.tree(snapshot), self, number))
        # Not the commit: a new one matters only if what was read from it differs.
        self.answers[question] = _summary((number, snapshot.repo, folder, package))
        return RemoteModule(self._trees[number], folder, package)

    @contextlib.contextmanager
    def discreetly(self) -> Iterator[None]:
        """Keep paths that a repository lacks out of the questions, as a state may supply them.

        The list of all its files stands in for them.
        """
        known = len(self.answers)
        yield
        for question in list(self.answers)[known:]:
            number, method, *paths = question
            is_about_path = method not in ("remote", "states", "overview", "paths")
            if is_about_path and not self._trees[number].has(str(paths[0])):
                del self.answers[question]
                self.asked.pop(question, None)
                self._trees[number].paths()

    def number_of(self, tree: Tree) -> int:
        """Return the number that questions to one of its trees are noted under."""
        return next(number for number, each in enumerate(self._trees) if each is tree)

    def still_holds(self, reads: Sequence[TreeRead]) -> bool:
        """Return whether the same questions, asked in order, get the same answers."""
        for question, answer in reads:
            number, method, *arguments = question
            with contextlib.suppress(Unreadable):  # It is noted as the answer.
                if method == "remote":
                    self.remote(ModuleRequest._make(arguments))
                elif method == "states":
                    getattr(self.states, str(arguments[0]))(arguments[1])
                else:
                    getattr(self._trees[number], method)(*arguments)
            if self.answers.get(question) != answer:
                return False
        return True


class _WatchedTree(Tree):
    def __init__(self, tree: Tree, recorder: Recorder, number: int) -> None:
        super().__init__(tree.repo, ".")
        self._tree, self._recorder, self._number = tree, recorder, number

    def _ask(self, method: Callable[..., T], *arguments: str) -> T:
        question: Question = (self._number, method.__name__, *arguments)
        self._recorder.asked[question] = None
        try:
            answer = method(*arguments)
        except Unreadable as error:
            self._note(question, error)
            raise
        if question not in self._recorder.answers:
            self._recorder.answers[question] = _summary(answer)
        return answer

    def _note(self, question: Question, error: Unreadable) -> None:
        self._recorder.asked[question] = None
        self._recorder.answers[question] = _summary((isinstance(error, Missing), str(error)))
        self._recorder.settled &= not isinstance(error, Unavailable)

    def has(self, path: str) -> bool:
        """Return whether there is such a file or folder, without noting the question."""
        with contextlib.suppress(Unreadable):
            steps = [step for step in path.split("/") if step]
            places = ("/".join(steps[: end + 1]) for end in range(len(steps)))
            return all(self._tree.is_file(each) or self._tree.is_folder(each) for each in places)
        return False

    def paths(self) -> Sequence[str]:
        return self._ask(self._tree.paths)

    def link_target(self, path: str) -> str | None:
        return self._ask(self._tree.link_target, path)

    def resolve(self, path: str) -> str:
        return self._ask(self._tree.resolve, path)

    def names(self, folder: str) -> Sequence[str]:
        return self._ask(self._tree.names, folder)

    def below(self, folder: str) -> Sequence[str]:
        return self._ask(self._tree.below, folder)

    def is_folder(self, path: str) -> bool:
        return self._ask(self._tree.is_folder, path)

    def is_file(self, path: str) -> bool:
        return self._ask(self._tree.is_file, path)

    def digest(self, path: str) -> str:
        return self._ask(self._tree.digest, path)

    def overview(self, name: str, *arguments: str) -> Any:
        return self._ask(self._tree.overview, name, *arguments)

    def read(self, path: str) -> bytes:
        # The digest stands for the content, so checking it later need not load a blob.
        self.digest(path)
        try:
            return self._tree.read(path)
        except Unreadable as error:
            self._note((self._number, "read", path), error)
            raise

    def _list(self, folder: Entry) -> Mapping[str, Entry]:
        raise NotImplementedError("every public method is passed on")

    def _load(self, entry: Entry) -> bytes:
        raise NotImplementedError("every public method is passed on")


def _summary(answer: Any) -> str:
    """Return a short digest of an answer, which tells nothing of its content."""
    return hashlib.blake2b(repr(answer).encode(), digest_size=10).hexdigest()
