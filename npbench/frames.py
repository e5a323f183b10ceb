"""Findings as pandas frames and back, with the same columns whether or not there are rows."""

import json
from typing import Any

import pandas as pd

from npbench.records import Findings

_FLOATS = tuple("median_s speedup speedup_low speedup_high baseline_s load_s first_call_s energy_j".split())
_FLOATS += ("of_limit", "relative_error", "numpy_relative_error")
_FLOATS_WITHOUT_CACHE = ("cold_load_s", "cold_first_call_s")
_FLOATS_OF_CHANGES = ("base_s", "new_s", "ratio", "ratio_low", "ratio_high")
_COUNTS = ("lines", "lines_changed", "payback_calls", "peak_memory", "flops", "bytes")


def frame(found: Findings[Any]) -> pd.DataFrame:
    table = pd.DataFrame(found.rows, columns=list(found.columns))
    types = dict.fromkeys(_FLOATS + _FLOATS_WITHOUT_CACHE + _FLOATS_OF_CHANGES, "float64") | dict.fromkeys(
        _COUNTS, "Int64"
    )
    table = table.astype({name: kind for name, kind in types.items() if name in table})
    table.attrs = found.attrs
    return table


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Plain Python values, with None for what is missing."""
    rows = table.astype(object).where(table.notna(), None).to_dict("records")
    return [{str(name): value for name, value in row.items()} for row in rows]


def to_csv(table: pd.DataFrame) -> str:
    """CSV in which no text is a formula to a spreadsheet."""

    def as_text(value: Any) -> Any:
        if isinstance(value, dict | list):
            return json.dumps(value)
        if not isinstance(value, str):
            return value
        # Before Python 3.13 a field with a lone carriage return is not quoted, and would start a new row.
        text = value.replace("\r\n", "\n").replace("\r", "\n")
        return f"'{text}" if text.startswith("\t") or text.lstrip().startswith(("=", "+", "-", "@")) else text

    return table.astype(object).map(as_text).to_csv(index=False)
