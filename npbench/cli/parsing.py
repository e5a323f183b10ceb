"""Flags that several commands share, and errors of one line."""

import argparse
import ast
import re
from typing import Any, NoReturn

from npbench.api.arguments import DATABASE
from npbench.errors import UsageError, suggestion


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        hint = f"; see `{self.prog} --help`"
        if wrong := re.search(r"invalid choice: '(.*?)' \(choose from (.*)\)", message):
            hint = suggestion(wrong[1], re.findall(r"[\w-]+", wrong[2]))
        raise UsageError(f"{self.prog}: {message}{hint}")


def add_places(parser: argparse.ArgumentParser, inherit: bool = False) -> None:
    """`--db` and `--suite`. With `inherit`, they add to those given before the command's name."""
    default = argparse.SUPPRESS if inherit else DATABASE
    parser.add_argument("--db", default=default, metavar="FILE", help=f"the database (default: {DATABASE})")
    parser.add_argument(
        "--suite",
        dest="more_suites" if inherit else "suite",
        action="append",
        default=[],
        metavar="DIR",
        help="a folder of your own benchmarks or frameworks, or an NPBench checkout; repeatable",
    )


def add_selection(parser: argparse.ArgumentParser, benchmarks: bool = True) -> None:
    many: dict[str, Any] = {"nargs": "+", "action": "extend", "default": [], "metavar": "NAME"}
    if benchmarks:
        parser.add_argument("-b", "--benchmark", **many, help="names, globs or @tags (default: all)")
    parser.add_argument("-f", "--framework", **many, help="names, globs or @tags (default: all)")


def add_work(parser: argparse.ArgumentParser, preset: str) -> None:
    """What `run` and `check` both take."""
    parser.add_argument(
        "file", nargs="?", metavar="FILE.py[:FUNCTION]", help="your own function (default: kernel)"
    )
    add_selection(parser)
    parser.add_argument("-p", "--preset", help=f"tiny, S, M, L or paper (default: {preset})")
    parser.add_argument(
        "--variant", nargs="+", action="extend", default=[], metavar="NAME", help="names or globs"
    )
    parser.add_argument(
        "--origin",
        choices=("written", "derived", "all"),
        help="(default: written where they exist, else derived)",
    )
    for name, kind in (("rtol", "relative"), ("atol", "absolute")):
        parser.add_argument(
            f"--{name}", type=float, metavar="X", help=f"the {kind} tolerance for your own function"
        )
    limit: dict[str, Any] = {"type": float, "metavar": "SECONDS"}
    parser.add_argument("-t", "--timeout", default=200.0, **limit, help="limit of each call (default: 200)")
    parser.add_argument(
        "--compile-timeout", **limit, help="limit of loading and compiling (default: 3 × -t, ≥ 60)"
    )
    add_json(parser)


def work(parsed: argparse.Namespace) -> dict[str, Any]:
    return {
        "benchmarks": parsed.benchmark,
        "frameworks": parsed.framework,
        "file": parsed.file,
        "preset": parsed.preset,
        "variants": [name for text in parsed.variant for name in text.split(",")],
        "origin": parsed.origin,
        "rtol": parsed.rtol,
        "atol": parsed.atol,
        "timeout": parsed.timeout,
        "compile_timeout": parsed.compile_timeout,
        "suites": parsed.suite,
    }


def add_sampling(parser: argparse.ArgumentParser) -> None:
    """What `run` and `gate` both take."""
    many: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    parser.add_argument("--set", **many, metavar="NAME=VALUE", help="change a parameter; N=10,20 sweeps")
    parser.add_argument("--threads", metavar="N[,N]", help="thread limits (default: every usable core)")
    parser.add_argument("--pin", metavar="CORE[,CORE]", help="keep timing workers on these cores")
    protocols = ("smoke", "default", "rigorous")
    parser.add_argument("--protocol", choices=protocols, default="default", help="how much to sample")
    parser.add_argument(
        "-r", "--repeat", type=int, metavar="N", help="exactly N samples; a run then takes one trial"
    )
    parser.add_argument("--trials", type=int, metavar="N", help="fresh processes per cell")


def sampling(parsed: argparse.Namespace) -> dict[str, Any]:
    lists = {
        name: _values(text) for name in ("threads", "pin") if (text := getattr(parsed, name)) is not None
    }
    same = {name: getattr(parsed, name) for name in ("protocol", "repeat", "trials")}
    parameters: dict[str, list[Any]] = {}
    for name, values in map(_assignment, parsed.set):
        parameters.setdefault(name, []).extend(values)
    return same | lists | {"parameters": parameters}


def add_execution(parser: argparse.ArgumentParser) -> None:
    """What `run` and `infer` both take."""
    parser.add_argument("--label", metavar="TEXT", help="a name to find this run by")
    parser.add_argument("--machine", metavar="NAME", help="a name in place of the hardware's fingerprint")
    parser.add_argument(
        "--resume", action="store_true", help="finish the last run, or the last with these flags"
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler's address or scheduler file")
    parser.add_argument(
        "--each-machine",
        action="store_true",
        help="run everything once on each kind of machine in the cluster",
    )


def execution(parsed: argparse.Namespace) -> dict[str, Any]:
    names = ("label", "machine", "resume", "scheduler", "each_machine", "db")
    return {name: getattr(parsed, name) for name in names}


def add_sides(parser: argparse.ArgumentParser, kinds: str, threshold: float) -> None:
    def percent(text: str) -> float:
        return float(text.removesuffix("%"))

    parser.add_argument("base", metavar="BASE", help=kinds)
    parser.add_argument("new", metavar="NEW", help="likewise")
    meaning = f"the smallest change that counts (default: {threshold})"
    parser.add_argument("--threshold", type=percent, default=threshold, metavar="PERCENT", help=meaning)


def add_filters(parser: argparse.ArgumentParser) -> None:
    """What `results` and `plot` both take."""
    parser.add_argument(
        "--run", metavar="RUN", help="an id, a label or `last` (default: the latest of each cell)"
    )
    add_selection(parser)
    parser.add_argument("-p", "--preset", help="only this preset")
    parser.add_argument("--threads", type=int, metavar="N", help="only this thread limit")
    parser.add_argument("--machine", metavar="NAME", help="only this machine")


def filters(parsed: argparse.Namespace) -> dict[str, Any]:
    same = {name: getattr(parsed, name) for name in ("run", "preset", "threads", "machine", "db")}
    return same | {"benchmarks": parsed.benchmark, "frameworks": parsed.framework, "suites": parsed.suite}


def add_json(parser: Any) -> None:
    parser.add_argument("--json", action="store_true", help="print only JSON on standard output")


def _assignment(text: str) -> tuple[str, list[Any]]:
    name, _, values = text.partition("=")
    if not name.strip() or not values.strip():
        raise UsageError(f'--set: "{text}" should be like N=1000 or N=1000,2000')
    return name.strip(), _values(values)


def _values(text: str) -> list[Any]:
    values = []
    for part in map(str.strip, text.split(",")):
        if len(part) > 1 and part.isdecimal() and part.startswith("0"):
            raise UsageError(f'"{text}": a comma separates values, so write numbers without one')
        try:
            value = ast.literal_eval(part.capitalize() if part.lower() in ("true", "false") else part)
        except (ValueError, SyntaxError):
            value = part
        values.append(value if isinstance(value, int | float | str) else part)
    return values
