"""The charts, as SVG. Their labels are all ours: no text from a repository gets into one."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import altair as alt
import vl_convert

from pipeline.report.quarterly.document import shown
from pipeline.report.quarterly.figures import Row

_WIDTH = 660
_FONT = "Liberation Sans, Arial, Helvetica, sans-serif"
_INK, _MUTED, _GRID = "#1c2530", "#55606d", "#e4e8ec"
_NAVY, _RED, _GREEN, _GREY = "#27496d", "#b5432f", "#2f7d6b", "#9aa5b1"
# Darker is worse, so that the order survives printing in grey.
_SEVERITIES = {"critical": "#6b1420", "high": "#c4472f", "medium": "#e8a55a", "low": "#ccd5df"}


def trend(quarters: Sequence[Row]) -> str:
    """Return a chart of open findings at the end of each quarter, stacked by severity."""
    parts = [
        {"label": q["label"], "severity": name.capitalize(), "order": order, "open": q[name]}
        for q in quarters
        for order, name in enumerate(_SEVERITIES)
        if q["runs"]
    ]
    tops = [
        {
            "label": q["label"],
            "open": q["open_at_end"] or 0,
            "text": shown(q["open_at_end"]) if q["runs"] else "no runs",
        }
        for q in quarters
    ]
    scale = alt.Scale(domain=[q["label"] for q in quarters])
    x = alt.X("label:N", title=None, scale=scale, axis=alt.Axis(labelAngle=0))
    y = _counts("open:Q", max(top["open"] for top in tops))
    colours = alt.Scale(
        domain=[name.capitalize() for name in _SEVERITIES], range=list(_SEVERITIES.values())
    )
    legend = alt.Legend(title="Severity", values=[s.capitalize() for s in reversed(_SEVERITIES)])
    bars = _chart(parts).mark_bar(size=46)
    colour = alt.Color("severity:N", scale=colours, legend=legend)
    labels = _chart(tops).mark_text(dy=-8, fontWeight="bold")
    return _svg(
        bars.encode(x, y, colour, order="order:Q") + labels.encode(x, y, text="text:N"), 160
    )


def by_run(runs: Sequence[Row]) -> str:
    """Return a chart of open findings at each run. Backdated runs are hollow."""
    points = [
        {
            "day": run["as_of"].isoformat(),
            "open": run["open_findings"],
            "fill": "white" if run["backdated"] else _NAVY,
            "sequence": run["sequence"],
        }
        for run in runs
    ]
    axis = alt.Axis(format="%-d %b", tickCount=6, tickMinStep=86_400_000, grid=False)
    base = _chart(points).encode(
        alt.X("day:T", title=None, scale=alt.Scale(type="utc", padding=12), axis=axis),
        _counts("open:Q", max(point["open"] for point in points)),
    )
    line = base.mark_line(color=_NAVY, interpolate="step-after").encode(order="sequence:Q")
    dots = base.mark_point(stroke=_NAVY, opacity=1, size=36 if len(runs) < 30 else 9)
    return _svg(line + dots.encode(fill=alt.Fill("fill:N", scale=None)), 130)


def bridge(start: int, steps: Sequence[tuple[str, int, bool]], end: int) -> str:
    """Return a chart from the opening count to the closing one.

    A step is (label, change, is good or bad news).

    A | in a label breaks the line.
    """
    levels = list(accumulate((change for _, change, _ in steps), initial=start))
    spans = [
        ("At start", 0, start, shown(start), _NAVY),
        *(
            (label, level, level + change, shown(change, "signed"), _step_colour(change, is_news))
            for (label, change, is_news), level in zip(steps, levels, strict=False)
        ),
        ("At end", 0, end, shown(end), _NAVY),
    ]
    bars: list[Row] = [
        {"label": label, "low": min(a, b), "high": max(a, b), "text": text, "colour": colour}
        for label, a, b, text, colour in spans
    ]
    axis = alt.Axis(labelAngle=0, labelExpr="split(datum.label, '|')")
    base = _chart(bars).encode(
        alt.X("label:N", title=None, scale=alt.Scale(domain=[s[0] for s in spans]), axis=axis),
        _counts("high:Q", max(bar["high"] for bar in bars)),
    )
    boxes = base.mark_bar(size=44).encode(y2="low:Q", color=alt.Color("colour:N", scale=None))
    return _svg(boxes + base.mark_text(dy=-8, fontWeight="bold").encode(text="text:N"), 170)


def pattern_mix(patterns: Sequence[Row]) -> str:
    colours = {"positional": _RED, "keyed": _GREEN}
    bars = [
        {
            "label": row["label"],
            "uses": row["at_end"],
            "text": shown(row["at_end"]),
            "colour": colours.get(row["pattern"], _GREY),
        }
        for row in patterns
    ]
    order = alt.Scale(domain=[bar["label"] for bar in bars])
    base = _chart(bars).encode(
        alt.X("uses:Q", axis=None), alt.Y("label:N", title=None, scale=order)
    )
    boxes = base.mark_bar(size=15).encode(color=alt.Color("colour:N", scale=None))
    labels = base.mark_text(align="left", dx=5, fontWeight="bold").encode(text="text:N")
    return _svg(boxes + labels, 22 * len(bars) + 10)


def _step_colour(change: int, is_news: bool) -> str:
    return (_RED if change > 0 else _GREEN) if is_news else _GREY


def _counts(field: str, highest: int) -> alt.Y:
    """Return an axis of whole numbers from zero, with room for a label above the highest."""
    return alt.Y(
        field,
        title="Open findings",
        scale=alt.Scale(domain=[0, max(4, highest * 1.12)], nice=False),
        axis=alt.Axis(format=",d", tickCount=4, tickMinStep=1, domain=False),
    )


def _chart(rows: Sequence[Row]) -> Any:
    """Return an untyped chart. Altair's annotations stop at its generated methods."""
    return alt.Chart({"values": rows})


def _svg(chart: Any, height: int) -> str:
    fit = alt.AutoSizeParams(type="fit-x", contains="padding")
    spec = chart.properties(width=_WIDTH, height=height, autosize=fit).to_dict()
    text = {"labelFontSize": 11, "labelColor": _INK, "titleColor": _MUTED, "titleFontWeight": 400}
    spec["config"] = {
        "font": _FONT,
        "aria": False,
        "view": {"stroke": None},
        "text": {"color": _INK, "fontSize": 11},
        "axis": {**text, "gridColor": _GRID, "domainColor": _GREY, "ticks": False},
        "axisX": {"labelPadding": 6},
        "axisY": {"labelPadding": 6},
        "legend": {**text, "symbolType": "square"},
    }
    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
