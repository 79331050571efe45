"""SARIF 2.1.0. Paths and alerts belong to one repository, so each repository is a run."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from urllib.parse import quote

from pipeline.report.links import path_in_checkout, url_path
from pipeline.report.records import Audit, Finding, Repo
from pipeline.report.rules import rule_pages, rule_summaries
from pipeline.report.wording import fix_command

Json = dict[str, Any]

SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
OPENING = f'{{"$schema": "{SCHEMA}", "version": "2.1.0", "properties": {{"writtenBy": "tfaudit"}}'
_LEVELS = {"critical": "error", "high": "error", "medium": "warning", "low": "note", "info": "note"}
_CALLERS_SHOWN = 20


def sarif_runs(audit: Audit) -> dict[str, str]:
    """Return each repository's run, encoded once for both of the files that hold it."""
    findings = defaultdict(list)
    for found in audit.findings:
        findings[found.repo].append(found)
    return {
        name: json.dumps(_run(audit, repo, findings[name])) for name, repo in audit.repos.items()
    }


def sarif_log(runs: Iterable[str]) -> str:
    return OPENING + ', "runs": [\n' + ",\n".join(runs) + "\n]}\n"


def _run(audit: Audit, repo: Repo, findings: Sequence[Finding]) -> Json:
    rules = sorted({found.rule for found in findings})
    driver = {
        "name": "tfaudit",
        "version": audit.run.tool_version,
        "rules": [_rule(rule) for rule in rules],
    }
    invocation = {
        "executionSuccessful": repo.status == "ok",
        "toolExecutionNotifications": list(_unread(audit, repo)),
    }
    run = {
        "tool": {"driver": driver},
        # Up to the last slash this is the category, in which GitHub allows one run.
        "automationDetails": {"id": f"tfaudit/{repo.repo}/"},
        "invocations": [invocation],
        "results": [_result(audit, repo, found, rules.index(found.rule)) for found in findings],
    }
    if repo.web_url and repo.commit_sha:
        source = {"repositoryUri": quote(repo.web_url, safe=":/%[]"), "revisionId": repo.commit_sha}
        run["versionControlProvenance"] = [source]
    return run


def _rule(rule: str) -> Json:
    summary = rule_summaries().get(rule, f"The custom rule {rule}.")
    described = {"text": summary}
    page = rule_pages().get(rule)
    return {
        "id": rule,
        "shortDescription": described,
        "fullDescription": described,
        "help": described | ({"markdown": page} if page else {}),
        "properties": {"tags": ["terraform"]},
    }


def _unread(audit: Audit, repo: Repo) -> Iterator[Json]:
    if repo.status != "ok":
        yield {"level": "error", "message": _message(f"Could not be read: {repo.error}")}
    for file in audit.unread_files if repo.files_failed else ():
        if file.repo == repo.repo:
            yield {
                "level": "warning",
                "message": _message(f"Could not be read: {file.error}"),
                "locations": [_location(audit, repo, file.path, file.line)],
            }


def _result(audit: Audit, repo: Repo, found: Finding, rule_index: int) -> Json:
    command = fix_command(found)
    sentences = (
        f"{found.address}: {found.message}",
        found.advice,
        command and f"For the patch: {command}",
        found.stale and "(Stale: this code could not be read in the latest run.)",
    )
    related = list(_related(audit, repo, found))
    block = {"logicalLocations": [{"fullyQualifiedName": found.address}]}
    return {
        "ruleId": found.rule,
        "ruleIndex": rule_index,
        "level": _LEVELS[found.severity],
        "message": _message(
            " ".join(each for each in sentences if each), [name for name, _, _ in related]
        ),
        "locations": [_location(audit, repo, found.path, found.line) | block],
        "relatedLocations": [
            {"id": number, **place, "message": _message(description)}
            for number, (_, description, place) in enumerate(related, 1)
        ],
        "partialFingerprints": {
            "tfaudit/v1": found.fingerprint,
            # The only one that GitHub reads. Its upload action keeps this, with a warning. A hash
            # of the line would close and reopen an alert whenever the block's text was edited.
            "primaryLocationLineHash": f"{found.fingerprint}:1",
        },
        "baselineState": "new" if found.status == "new" else "unchanged",
        "suppressions": [_suppression(found)] if found.status == "waived" else [],
        "properties": {
            "severity": found.severity,
            "confidence": found.confidence,
            "score": found.score,
            "owners": found.owners,
            "stale": found.stale,
        },
    }


def _related(audit: Audit, repo: Repo, found: Finding) -> Iterator[tuple[str, str, Json]]:
    """Yield the name, the description and the location of each related place.

    A path in another repository would be taken for one in this, so those are left out.
    """
    if found.collection_repo == repo.repo and found.collection_path:
        place = _location(audit, repo, found.collection_path, found.collection_line)
        name = found.collection or found.collection_path
        yield name, f"{name}, the collection that is edited", place
    callers = [call for call in audit.callers.get(found.fingerprint, ()) if call.repo == repo.repo]
    for caller in callers[:_CALLERS_SHOWN]:
        place = _location(audit, repo, caller.path, caller.line)
        yield caller.address, f"{caller.address} calls this module", place


def _suppression(found: Finding) -> Json:
    until = f" (until {found.waiver_expires})" if found.waiver_expires else ""
    return {
        "kind": "inSource" if found.waiver_source == "inline" else "external",
        "status": "accepted",
        "justification": f"{found.waiver_reason}{until}",
    }


def _location(audit: Audit, repo: Repo, path: str, line: int | None) -> Json:
    # GitHub cannot show a result at a symlink.
    path = path_in_checkout(repo, audit.real_path(repo.repo, path))
    physical: Json = {"artifactLocation": {"uri": url_path(path)}}
    if line and line > 0:
        physical["region"] = {"startLine": line}
    return {"physicalLocation": physical}


def _message(text: str, links: Sequence[str] = ()) -> Json:
    """Return a message with its text escaped, and a link to each related location by its name.

    In SARIF, braces mark a placeholder and `[text](target)` is a link. GitHub shows a related
    location only if the message links to it.
    """
    if links or "](" in text:
        text = _without_links(text)
    if links:
        linked = (f"[{_without_links(name)}]({number})" for number, name in enumerate(links, 1))
        text += f" See {', '.join(linked)}."
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def _without_links(text: str) -> str:
    return text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")
