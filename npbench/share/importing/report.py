"""What a file of another program says, in terms that are common to all of them."""

import json
import math
from dataclasses import dataclass, field
from typing import Any

from npbench.records import Status

_LONGEST_NS = 1e16  # four months
_KINDS = {str: "text", list: "a list", dict: "an object", int: "a whole number"}


class Malformed(Exception):
    """The message names the place in the file and the cause."""


@dataclass(frozen=True)
class Timing:
    """One trial."""

    benchmark: str
    arguments: str  # the rest of its name, as the program prints it
    samples_ns: list[float]
    metrics: dict[str, Any] = field(default_factory=dict)
    status: Status = "unchecked"
    reason: str = ""
    remarks: tuple[str, ...] = ()


@dataclass(frozen=True)
class Report:
    """One file."""

    program: str
    suite: str
    framework: str  # unless the user names one
    date: str
    host: str
    hardware: dict[str, Any]  # empty if the file says too little to tell machines apart
    software: dict[str, Any]
    timings: list[Timing]
    commit: str | None = None


def member(holder: Any, name: str, kind: type, default: Any = None) -> Any:
    """A value of a JSON object. Without a default, it has to be there."""
    if not isinstance(holder, dict):
        raise Malformed(f"{json.dumps(holder)[:50]} should be an object")
    value = default if holder.get(name) is None else holder[name]
    if kind is int and type(value) is float and value.is_integer():
        return int(value)
    if type(value) is not kind:
        raise Malformed(f'"{name}" is missing' if value is None else f'"{name}" should be {_KINDS[kind]}')
    return value


def is_number(value: Any) -> bool:
    return type(value) is float and math.isfinite(value) or type(value) is int and abs(value) < 2**63


def nanoseconds(value: Any, name: str, unit_ns: float) -> float:
    if not is_number(value) or not 0 <= value * unit_ns < _LONGEST_NS:
        raise Malformed(f'"{name}" should be a time, not {json.dumps(value)[:50]}')
    return round(value * unit_ns, 6)


def plain_values(holder: dict[str, Any]) -> dict[str, Any]:
    """Without what is nested, and without the NaN that the store's JSON cannot hold."""
    return {
        name: value for name, value in holder.items() if isinstance(value, str | bool) or is_number(value)
    }
