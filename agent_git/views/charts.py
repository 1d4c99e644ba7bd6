"""The report's charts as bare SVG. The page's style sheet colours them for light and dark."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import pygal  # type: ignore[import-untyped]
from markupsafe import Markup
from pygal.etree import etree  # type: ignore[import-untyped]
from pygal.style import Style  # type: ignore[import-untyped]

from agent_git.model import KINDS, Kind

_LABELS = 5
_OPTIONS = {
    "width": 560,
    "height": 280,
    "margin": 12,
    "js": [],
    "css": [],
    "show_legend": False,
    "style": Style(label_font_size=12, major_label_font_size=12, title_font_size=12),
}


def _svg(chart: Any, label: str, floor: int = 0) -> Markup:
    chart.range = floor, 100
    chart.y_labels = [{"value": n, "label": f"{n}%"} for n in range(floor, 101, 20 - floor // 5)]
    root = chart.render_tree()
    for parent in list(root.iter()):
        for child in list(parent):
            # Comments, and what only the library's own scripts and styles would use.
            if not isinstance(child.tag, str) or child.tag in ("defs", "desc", "title"):
                parent.remove(child)
    box = root.get("viewBox")
    root.attrib.clear()
    root.attrib.update({"viewBox": box, "class": "chart", "role": "img", "aria-label": label})
    return Markup(etree.tostring(root, encoding="unicode"))


def shares(periods: Mapping[str, Mapping[Kind, int]]) -> Markup:
    """A bar for each period, divided by kind."""
    chart = pygal.StackedBar(**_OPTIONS, show_minor_x_labels=False, truncate_label=-1)
    chart.x_labels, chart.margin_right = list(periods), 36
    chart.x_labels_major = chart.x_labels[:: math.ceil(len(periods) / _LABELS)]
    for kind in KINDS:
        parts = [(counts[kind], sum(counts.values())) for counts in periods.values()]
        chart.add(kind, [100 * count / total if count else None for count, total in parts])
    return _svg(chart, "Share of new lines over time, by kind")


def survival(curves: Mapping[Kind, Sequence[tuple[float, float]]]) -> Markup:
    """A stepped line for each kind, from points of age in days and the fraction left."""
    chart = pygal.XY(**_OPTIONS, show_dots=False, x_title="Age in days", max_scale=8)
    for kind in KINDS:
        steps = [(0.0, 100.0)] if curves.get(kind) else []
        for age, left in curves.get(kind, ()):
            steps += (age, steps[-1][1]), (age, 100 * left)
        chart.add(kind, steps)
    lowest = min(100 * points[-1][1] for points in curves.values())
    floor = max(floor for floor in (0, 50, 75) if floor <= lowest)
    return _svg(chart, "Share of lines that survive to each age, by kind", floor)
