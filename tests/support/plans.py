"""Small configurations in memory, evaluated or planned. In a body, `; ` stands for a newline."""

from pipeline.sources.tree import MemoryTree
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.plan.prediction import Prediction
from pipeline.terraform.providers.catalogue import Catalogue
from pipeline.terraform.roots.environments import environments
from pipeline.terraform.states.inferred import InferredState


def block(header, body=""):
    return header + " {\n" + body.replace("; ", "\n") + "\n}\n"


def resource(name, body="", type="terraform_data"):
    return block(f'resource "{type}" "{name}"', body)


def call(name, body="", source="./m"):
    return block(f'module "{name}"', f'source = "{source}"; {body}')


def moved(source, target):
    return block("moved", f"from = {source}; to = {target}")


def load(files):
    """`files` is the text of main.tf, or a dict of paths."""
    files = {"main.tf": files} if isinstance(files, str) else files
    return Loader(MemoryTree({path: text.encode() for path, text in files.items()}))


def evaluation(files):
    loader = load(files)
    return Evaluation(loader, environments(loader, ".")[0], Catalogue())


def baseline(files):
    loader = load(files)
    return InferredState(loader, environments(loader, ".")[0], Catalogue())


def prediction(before, after):
    loader = load(after)
    return Prediction(baseline(before), loader, environments(loader, ".")[0], Catalogue())


def short(change):
    return change.address.replace("terraform_data.", "")


def actions(before, after):
    return {short(change): change.action for change in prediction(before, after).plan().changes}


def causes(before, after):
    return {short(change): change.why for change in prediction(before, after).plan().changes}


def edited(template, old, new):
    """Both sides of an edit: `@` in the template becomes `old`, then `new`."""
    files = {"main.tf": template} if isinstance(template, str) else template
    return [
        {path: text.replace("@", value) for path, text in files.items()} for value in (old, new)
    ]
