"""Rooflines, as their charts need them."""

from npbench.records import BASELINE, RANKED_MODES
from npbench.report import matrix, roofline
from npbench.report.page import facets, facts, heatmaps
from npbench.report.page.contents import View
from npbench.report.page.details import Details
from npbench.results import words
from npbench.results.roofline import is_past, verdict
from npbench.results.summaries import Summary


def charts(details: Details) -> list[View]:
    """One for each panel of speedups that has a limit, the newest first."""
    ranked = [cell for cell in details.shown if cell["mode"] in RANKED_MODES]
    titles = heatmaps.titles(ranked) | {BASELINE: "NumPy"}
    groups = map(matrix.current, reversed(matrix.groups(ranked)))
    return [_chart(group, details, titles) for group in groups if any(map(roofline.has_place, group))]


def _chart(group: list[Summary], details: Details, titles: dict[str, str]) -> View:
    chart = roofline.chart(group)
    span = chart.span()
    return {
        "name": facts.place(group[0]),
        "facets": facets.place_of(group[0]),
        "span": span,
        "roofs": [{"name": name, "ends": ends} for name, ends in chart.roofs(*span).items()],
        "notes": " ".join(f"{note[0].upper()}{note[1:].partition(';')[0]}." for note in chart.notes),
        "cases": [
            {
                "name": stack.label,
                "x": stack.intensity,
                "limit": stack.limit,
                "cells": [
                    {
                        **{name: details.facets.of(cell)[name] for name in ("benchmark", "framework")},
                        "title": titles[cell["framework"]],
                        "variant": words.variant(cell),
                        "y": roofline.rate(cell),
                        "share": cell["of_limit"],
                        "verdict": verdict(cell),
                        "past": is_past(cell),
                    }
                    for cell in stack.cells
                ],
            }
            for stack in chart.stacks
        ],
    }
