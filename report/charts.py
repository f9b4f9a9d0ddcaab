"""Charts as static SVG, laid out by pygal and styled by the page's own style sheet."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import pygal
from markupsafe import Markup
from pygal.etree import etree
from pygal.style import Style

from iaaflow.report.text import shortened

_WIDTH, _HEIGHT = 290, 140
_FEWEST_X_LABELS = 4
# About this many letters fit along the axis, and under one point.
_AXIS_LETTERS, _LONGEST_NAME = 36, 15


@dataclass(frozen=True)
class Point:
    """`value` None leaves a gap. A point that is not `joined` starts a new line."""

    name: str
    value: float | None
    low: float | None = None
    high: float | None = None
    joined: bool = True


def line_chart(title: str, points: list[Point], top: float | None = 1.0) -> Markup:
    """Evenly spaced points with their intervals. The axis includes 0; `top` None fits the data."""
    ends = [end for p in points for end in (p.value, p.low, p.high) if end is not None]
    if not ends:
        return Markup('<p class="note">Undefined throughout.</p>')
    ticks = round_numbers(min([0, *ends]), top or max([1, *ends]), cover=True)
    room = _AXIS_LETTERS // (max(len(point.name) for point in points) + 1)
    stride = math.ceil(len(points) / max(room, _FEWEST_X_LABELS))
    # Counted from the end, so that the newest point is always named.
    named = range(len(points) - 1, -1, -stride)[::-1]
    letters = min(_AXIS_LETTERS // len(named), _LONGEST_NAME)
    names = [shortened(p.name, letters) if x in named else "" for x, p in enumerate(points)]
    chart = pygal.Line(
        width=_WIDTH,
        height=_HEIGHT,
        margin=4,
        margin_top=8,
        spacing=6,
        css=[],
        js=[],
        style=Style(label_font_size=11, major_label_font_size=11),
        show_legend=False,
        truncate_label=-1,
        dots_size=3.5 if len(points) <= 20 else 1.5,
        range=(ticks[0], ticks[-1]),
        y_labels=[{"value": tick, "label": f"{tick:g}".replace("-", "−")} for tick in ticks],
        x_labels=_spaced(names, ""),
    )
    for line in _lines(points):
        chart.add("", _spaced(line, None))

    svg = chart.render_tree()
    # The rest is pygal's script, styles and tooltips, which the page's policy would refuse.
    for parent in list(svg.iter()):
        for child in list(parent):
            tag = child.tag.rpartition("}")[2] if isinstance(child.tag, str) else None
            if tag not in ("g", "path", "circle", "text") or "style" in child.attrib:
                parent.remove(child)
    del svg.attrib["id"]
    svg.attrib.update({"class": "chart", "role": "img", "aria-label": title})
    return Markup(etree.tostring(svg, encoding="unicode"))


def round_numbers(low: float, high: float, cover: bool = False, most: int = 6) -> list[float]:
    """Ticks at most `most` steps apart: those within the range, or enough to `cover` it."""
    step = round_step((high - low) / most)
    first, last = (math.floor, math.ceil) if cover else (math.ceil, math.floor)
    return [n * step for n in range(first(low / step), last(high / step) + 1)]


def round_step(least: float) -> float:
    """The smallest of 1, 2, 5, 10, 20... or their tenths that is at least `least`."""
    unit: float = 10.0 ** math.floor(math.log10(least))
    return next(n * unit for n in (1, 2, 5, 10) if n * unit >= least * (1 - 1e-9))


def _lines(points: list[Point]) -> list[list[object]]:
    """Each unbroken run of points, after a None for every point before it."""
    lines: list[list[object]] = []
    for x, point in enumerate(points):
        if point.value is not None:
            if not lines or len(lines[-1]) < x or not point.joined:
                lines.append([None] * x)
            interval = {} if point.low is None else {"ci": {"low": point.low, "high": point.high}}
            lines[-1].append({"value": point.value, **interval})
    return lines


def _spaced(values: Sequence[object], blank: object) -> list[object]:
    """A blank on each side of every value keeps the first and last off the chart's edges."""
    return [*(entry for value in values for entry in (blank, value)), blank]
