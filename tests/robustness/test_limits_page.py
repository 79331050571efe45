from pkgutil import resolve_name

from pipeline.config import Config
from tests.support.cli import PROJECT

# By stage, in the order of the table.
CONSTANTS = {
    "Sources": """sources.tree: MAX_PATHS MAX_FILE_BYTES MAX_LINK_HOPS
        terraform.states.reading: MAX_BYTES""",
    "Fetching": """sources.web: MAX_JSON_BYTES
        sources.modules.unpacking: MAX_DOWNLOAD_BYTES MAX_UNPACKED_BYTES MAX_ENTRIES MAX_LEVELS
        sources.modules.policy: MAX_REDIRECTS""",
    "Parser": """hcl.limits: MAX_FILE_BYTES MAX_NESTING MAX_DEPTH MAX_NUMBER_DIGITS
        MAX_COMBINING_MARKS""",
    "Environments": "terraform.roots.environments: MAX_ENVIRONMENTS MAX_EXAMPLE_ENVIRONMENTS",
    "Lineage": """
        terraform.lineage.budget: MAX_STEPS MAX_STEPS_PER_GROUP FREE_STEPS MAX_REFERENCE_DEPTH
        terraform.lineage.contexts: MAX_CALL_DEPTH MAX_CALL_CONTEXTS
        terraform.lineage.shapes: MAX_ROUTES
        terraform.lineage.files: MAX_MATCHES
        ingest.facts.copies: MAX_OPEN_GROUPS""",
    "Functions": """
        terraform.functions.limits: MAX_CHARACTERS MAX_VALUES MAX_NESTING REGEX_SECONDS
            MAX_REGEX_STEPS MAX_REGEX_GROUPS
        terraform.values.numbers: MAX_EXPONENT
        terraform.evaluation.expressions: _MAX_TEMPLATE_DEPTH""",
    "Evaluation": """
        terraform.evaluation.meter:
            MAX_STEPS MAX_STEPS_AFTER_RUNAWAY MAX_STEPS_PER_BLOCK
            MAX_INSTANCES_PER_BLOCK MAX_INSTANCES
        terraform.evaluation.blocks: MAX_MODULE_DEPTH
        terraform.evaluation.root: MAX_MODULE_CALLS
        terraform.roots.computed_sources: MAX_EVALUATIONS
        analysis.blast_radius.measurements: MAX_INSTANCES""",
}


def in_the_code():
    for stage, words in CONSTANTS.items():
        for word in words.split():
            if word.endswith(":"):
                module = word
            else:
                yield stage, resolve_name(f"pipeline.{module}{word}")
        if stage == "Fetching":
            yield stage, Config().timeouts.git
    yield "Workers", Config().memory_limit
    yield "Workers", Config().timeouts.evaluation
    yield "Workers", resolve_name("pipeline.ingest.scheduler:TINY_WORK_FILES")


def test_the_table_gives_the_limits_in_force():
    lines = (PROJECT / "docs" / "limits.md").read_text().partition("\n## ")[0].splitlines()
    rows = [line.strip("| ").split(" | ") for line in lines if line.startswith("|")][2:]
    stated = [(stage, float(limit.replace(",", ""))) for stage, _, limit in rows]
    assert stated == list(in_the_code())
