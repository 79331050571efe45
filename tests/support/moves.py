"""The moves between two small configurations in memory."""

from pipeline.analysis.affected_roots import diff_projects
from pipeline.analysis.moves.proposal import propose_moves
from pipeline.analysis.project import open_project
from pipeline.analysis.settings import Settings
from pipeline.sources.tree import MemoryTree
from pipeline.terraform.configs.addresses import spell
from tests.support.plans import block, resource, short


def names(letters):
    return block("locals", f"names = {list(letters)}".replace("'", '"'))


def counted(name="user", body="triggers_replace = local.names[count.index]", type="terraform_data"):
    return resource(name, f"count = length(local.names); {body}", type)


def keyed(name="user", items="local.names"):
    return resource(name, f"for_each = toset({items}); triggers_replace = each.key")


def project(files):
    files = {"main.tf": files} if isinstance(files, str) else files
    tree = MemoryTree({path: text.encode() for path, text in files.items()})
    return open_project(tree, Settings(), None)


def proposal(before, after):
    return propose_moves(diff_projects(project(before), project(after)))


def only(before, after):
    (root,) = proposal(before, after).roots
    return root


def arrow(source, target):
    return f"{spell(source)} > {spell(target)}".replace("terraform_data.", "")


def moves_of(root):
    return [arrow(move.source, move.target) for move in root.moves]


def ways(root):
    return {move.by for move in root.moves}


def blocks_of(found):
    return [(each.folder, arrow(each.source, each.target)) for each in found.blocks]


def left(root):
    """The plan with the moves."""
    return {short(change): change.action for change in root.plan.changes}
