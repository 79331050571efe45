"""A state file, and the options that go with it, as evidence for one environment's fixes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from pipeline.analysis.project import Project
from pipeline.analysis.selected_inputs import COMMAND_LINE
from pipeline.analysis.selection import Selection, select
from pipeline.terraform.configs.addresses import names_of
from pipeline.terraform.evaluation.attributes import FirstPlanAttributes
from pipeline.terraform.evaluation.blocks import Instance
from pipeline.terraform.evaluation.bodies import AttributePath
from pipeline.terraform.evaluation.environment import DEFAULT, Environment
from pipeline.terraform.plan.comparison import same
from pipeline.terraform.plan.pending import explaining_defaults, mismatches
from pipeline.terraform.providers.schema import Member
from pipeline.terraform.roots.terragrunt.config import UnitOutputs
from pipeline.terraform.states.agreement import stored_part
from pipeline.terraform.states.recorded import RecordedState
from pipeline.terraform.values.model import Unknown, Value


@dataclass(frozen=True, eq=False)
class SelectedProject(Project):
    """A project in which the selected environment stands in for the known one that it is.

    Every other environment stays, since a fix changes the code of them all.
    """

    selection: Selection = field(kw_only=True)

    @cached_property
    def selected(self) -> Environment:
        return select(Project(self.loader, self.settings), self.selection)

    def roots(self, folders: Sequence[str] | None = None) -> list[str]:
        found, own = super().roots(folders), self.selected.root
        return sorted({*found, own}) if folders is None or own in folders else found

    def environments(self, root: str, outputs_of: UnitOutputs | None = None) -> list[Environment]:
        known, chosen = super().environments(root, outputs_of), self.selected
        if root != chosen.root:
            return known
        others = (e for e in known if not _is_same(e, chosen, len(known)) or self._is_apart(e))
        return [chosen, *others]

    def _is_apart(self, known: Environment) -> bool:
        """Return whether the given files are of another deployment than the known one.

        They are if it can be planned without them, and they override what it has.
        """
        chosen, required = self.selected, known.root_module(self.loader).required_variables
        is_extended = known.name != DEFAULT and {*known.var_files} <= {*chosen.var_files}
        if is_extended or not self.selection.var_files or required - known.variables.keys():
            return False
        return any(
            name not in known.variables or not same(known.variables[name].value, given.value)
            for name, given in chosen.variables.items()
            if given.path != COMMAND_LINE
        )


def with_selection(project: Project, selection: Selection) -> SelectedProject:
    """Return the project with the selection's environment. Raises UserError if none fits."""
    root = select(project, selection).root
    return SelectedProject(
        project.loader, project.settings, selection=replace(selection, root=root)
    )


def _is_same(known: Environment, chosen: Environment, siblings: int) -> bool:
    if known.workspace != chosen.workspace:
        return False
    is_only_one = siblings == 1 and known.name == DEFAULT
    return is_only_one or known.name == chosen.name or known.var_files == chosen.var_files


class StoredResults(FirstPlanAttributes):
    """The results that a state has of data sources, and nothing of what it has of resources.

    An ID in the state is no key: it would not be known when its resource is next replaced.
    """

    def __init__(self, state: RecordedState) -> None:
        self._state = state

    def result(
        self, reader: Instance, path: AttributePath, member: Member | None, unknown: Unknown
    ) -> Value:
        stored = self._state.result_for(reader, reader.address)
        return stored_part(stored, reader, path, unknown) if stored else unknown


def disagreement(state: RecordedState) -> tuple[str, str] | None:
    """Return how the state differs from the source, and what to do about it. No key is named."""
    if not (found := mismatches(state)):
        return None
    first, knows_workspace = found[0], state.configuration.environment.workspace != DEFAULT
    more = f", among {len(found)} changes" if len(found) > 1 else ""
    what = f"the next apply would {first.expected} {'.'.join(names_of(first.steps))}{more}"
    if defaults := explaining_defaults(state, found, knows_workspace):
        names = ", ".join(defaults)
        return (
            what,
            f"If it was applied with another {names}, give --var, --var-file or --workspace",
        )
    return what, "Run the fix on the source that was last applied, or apply this one first"
