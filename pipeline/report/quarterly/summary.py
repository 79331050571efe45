"""The first page: the quarter in plain language."""

from __future__ import annotations

from collections.abc import Iterator

from pipeline.report.quarterly.decisions import decisions
from pipeline.report.quarterly.document import (
    Paragraph,
    Points,
    ReportPart,
    Style,
    Tiles,
    shown,
)
from pipeline.report.quarterly.figures import Figures, Row
from pipeline.report.quarterly.wording import long_day, owner_name, short_name, thing, verb
from pipeline.report.wording import counted, listing, share

_WHY = (
    "Terraform builds our infrastructure from code. Where that code tracks things by their "
    "position in a list and not by name, a routine edit can change or destroy things that nobody "
    "meant to touch. A finding is one such place, or a related fault that would stop a deployment. "
    "It is a risk in the code, not an outage."
)


def summary(figures: Figures) -> Iterator[ReportPart]:
    yield Paragraph(_verdict(figures), "lead")
    yield Paragraph(_WHY)
    yield _tiles(figures)
    yield from decisions(figures)
    yield Points([point for point in _points(figures) if point[1]], "For the board's attention")
    yield Paragraph(_basis(figures), "note")


def labelled_quarters(figures: Figures) -> list[Row]:
    return [
        {**row, "label": row["quarter"] + "*" * bool(row["closing_backdated"])}
        for row in figures.quarter_totals
    ]


def _verdict(figures: Figures) -> str:
    now = figures.now
    start, end, serious = now["open_at_start"], now["open_at_end"], now["serious"]
    if not now["repos"]:
        return "None of the audited repositories existed yet."
    if now["repos_failed"] == now["repos"]:
        return "The last run could read no repository, so the position at the end is not known."
    if figures.is_first:
        news = f"The first quarter audited ends with {counted(end, 'open finding')}."
    elif start == end:
        news = f"The number of open findings was unchanged at {end:,}."
    else:
        news = f"Open findings {'fell' if end < start else 'rose'} from {start:,} to {end:,}."
    if end:
        was = now["serious_at_start"]
        change = "" if was == serious else f", {'down' if serious < was else 'up'} from {was:,}"
        news += f" Of those, {_some(serious, 'is', 'are')}"
        news += f" critical or high{'' if figures.is_first else change}."
    if now["like_for_like"] != end - start and not figures.is_first:
        own = _like_for_like(now["like_for_like"])
        news += f" Leaving aside changes in what is audited, {own}."
    if now["repos_failed"]:
        news += f" The audit could not read {counted(now['repos_failed'], 'repository')}."
    return news


def _some(number: int, one: str, several: str) -> str:
    return f"{number:,} {verb(number, one, several)}" if number else f"none {one}"


def _like_for_like(change: int) -> str:
    if not change:
        return "the total did not move"
    return f"the total {'rose' if change > 0 else 'fell'} by {abs(change):,}"


def _tiles(figures: Figures) -> Tiles:
    now, before = figures.now, figures.before

    def earlier(key: str, style: Style = "number") -> str:
        if not before or before[key] is None or (before["is_baseline"] and key == "fixed"):
            return "nothing to compare"
        return f"{shown(before[key], style)} in {before['quarter']}"

    def at_start(key: str) -> str:
        return "the baseline" if figures.is_first else f"{shown(now[key])} at the start"

    span = "this quarter" if before or figures.is_first else f"since {now['opening_day']:%b %Y}"
    return Tiles(
        [
            (shown(now["open_at_end"]), "Open findings", at_start("open_at_start")),
            (shown(now["serious"]), "Critical or high", at_start("serious_at_start")),
            (shown(now["fixed"]), f"Fixed {span}", earlier("fixed")),
            (shown(now["adoption"], "percent"), "Tracked by name", earlier("adoption", "percent")),
        ]
    )


def _points(figures: Figures) -> Iterator[tuple[str, str]]:
    yield "Progress", _progress(figures)
    yield "Highest risk", _highest_risk(figures)
    yield "Where it lies", _concentration(figures)
    yield "Incidents", incident_news(figures.now)
    yield "Coverage", coverage_news(figures)


def _progress(figures: Figures) -> str:
    now = figures.now
    if now["is_baseline"]:
        return "One run sets the baseline. Progress is measured from the next."
    text = (
        f"{counted(now['came'], 'finding') if now['came'] else 'No finding'} appeared or came "
        f"back, {_some(now['fixed'], 'was', 'were')} fixed and "
        f"{_some(now['waived'], 'was', 'were')} waived (accepted as a known risk)."
    )
    if now["median_days_to_fix"] is not None:
        text += f" A typical fix was seen after {counted(now['median_days_to_fix'], 'day')}."
    return text


def _highest_risk(figures: Figures) -> str:
    if not figures.top_risks:
        return ""
    risk = figures.top_risks[0]
    where = " in production" if risk["in_production"] else ""
    stakes = " that holds data or serves a fixed address" if risk["holds_data"] else ""
    concerns = f" It concerns infrastructure{where}{stakes}." if where or stakes else ""
    repo = short_name(risk["repo"])
    return f"{thing(risk['address'])} in {repo}, rated {risk['severity']}.{concerns}"


def _concentration(figures: Figures) -> str:
    if not figures.now["open_at_end"]:
        return ""
    repo, owner = figures.repo_risks[0], figures.by("owner")[0]
    text = ""
    if len(figures.repo_risks) > 1:
        text = f"The worst repository is {short_name(repo['repo'])}, with "
        text += f"{share(repo['risk_share'])} of the risk. "
    part = share(owner["risk_share"] or 0)
    if owner["name"]:
        return f"{text}Of the owners, {owner_name(owner['name'])} carries the most: {part}."
    return f"{text}By owner, the largest share is nobody's: {part}."


def incident_news(now: Row) -> str:
    if now["incidents"] is None:
        return "Incidents were not looked for: no run this quarter read the code's history."
    examined = "this quarter's code changes"
    if now["commits"] is not None:
        examined = f"the {counted(now['commits'], 'code change')} (commits) that it examined"
    text = f"The audit found none in {examined}."
    if now["commits"] == 0:
        text = "The audit had no code changes (commits) of this quarter to examine."
    if now["incidents"]:
        text = (
            f"The audit recorded {counted(now['incidents'], 'incident')}: "
            f"{now['incident_commits']:,} of {examined} would have disturbed "
            "resources needlessly if deployed as written."
        )
    if earlier := now["earlier_incidents"]:
        text += f" It also found {earlier:,} from earlier quarters."
    if now["searched_from"] > now["first_day"]:
        text += f" Changes before {long_day(now['searched_from'])} were not examined."
    if now["searched_to"] < now["closing_day"]:
        text += f" Changes after {long_day(now['searched_to'])} were not examined."
    return text


def waiver_news(figures: Figures) -> str:
    waived, endless = figures.now["under_waiver"], figures.now["waived_for_ever"]
    if not waived:
        return "No finding is under a waiver."
    lapsing = len(figures.lapsing_waivers)
    parts = [
        f"{shown(lapsing) if lapsing else 'none'} will lapse by "
        f"{long_day(figures.quarter.shifted(1).last_day)}"
    ]
    if endless:
        parts.append(f"{endless:,} {verb(endless, 'has', 'have')} no end date")
    return f"{counted(waived, 'finding')} {verb(waived, 'is', 'are')} waived; {listing(parts)}."


def coverage_news(figures: Figures) -> str:
    now = figures.now
    read = now["repos"] - now["repos_failed"]
    text = (
        f"The audit read {read:,} of {counted(now['repos'], 'repository')} and, in those, "
        f"{now['files'] - now['files_failed']:,} of {counted(now['files'], 'file')}."
    )
    if now["calls"]:
        followed = now["calls"] - now["calls_unfollowed"] - now["calls_partly_followed"]
        text += f" It followed {followed:,} of {counted(now['calls'], 'module call')} in full."
    gaps = ("repos_failed", "files_failed", "calls_unfollowed", "calls_partly_followed")
    if any(now[gap] for gap in gaps):
        text += " The rest may hold risks that are not counted here."
    return text


def _basis(figures: Figures) -> str:
    now = figures.now
    text = f"Based on {counted(now['runs'], 'audit run')}; figures are as of "
    text += long_day(now["closing_day"])
    if days_left := (now["last_day"] - now["closing_day"]).days:
        text += f", {counted(days_left, 'day')} before the end of the quarter"
    text += "."
    if not figures.is_first:
        backdated = "backdated " * now["opening_backdated"]
        text += f" The start is the {backdated}run of {long_day(now['opening_day'])}."
    if number := now["backdated_runs"]:
        which = f"{number:,} of the quarter's runs {verb(number, 'is', 'are')}"
        if number == now["runs"]:
            which = verb(number, "The quarter's run is", "All of the quarter's runs are")
        text += f" {which} backdated: reconstructed later from the code as it stood then."
    return text
