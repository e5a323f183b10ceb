"""The command line that measures one stored cell again, as its run did."""

import dataclasses
import glob
import os
import shlex
from collections.abc import Iterator
from typing import Any

from npbench.measure import protocols
from npbench.measure.user_file import split_script
from npbench.records import BASELINE, SCRIPT_SUITE, Limits, Protocol
from npbench.report.page.contents import Repeat
from npbench.report.privacy import Veil
from npbench.results.summaries import Summary, is_model
from npbench.suites.catalog import BUILT_IN

Flag = tuple[str, Any]  # left out if the value is None or False, and bare if it is True


def repeat(cell: Summary, plan: dict[str, Any], veil: Veil | None) -> Repeat:
    """`plan` is the run's. Not its --db, --label or --machine: they would file a reader's times as the author's."""
    if not plan:
        return Repeat("", "Another program measured this case, and recorded no command.")
    request = plan["request"]
    if is_model(cell):
        command, (subject, files), flags = "infer", _model(cell, plan), _infer(cell, plan)
    else:
        files = [request["script"]] if cell["suite"] == SCRIPT_SUITE else []
        command, subject, flags = "run", files, _run(cell, plan)
    suites = request.get("suites", ())
    every = [*(("--suite", folder) for folder in suites), *flags, *_shared(cell, plan)]
    needed = [split_script(path)[0] for path in files] + list(suites)

    def shown(word: str) -> str:
        if veil is None:
            return word
        return veil.relative(word, plan.get("home", "")) if os.path.isabs(word) else veil.text(word)

    words = [*subject, *(word for flag in every for word in _words(*flag))]
    line = shlex.join(["npbench", command, *map(shown, words)])
    if gone := [path for path in needed if not os.path.exists(path)]:
        return Repeat(line, f"It needs {shown(gone[0])}, which was not there when this page was written.")
    if veil is None or not needed:
        return Repeat(line)
    names = ", ".join(shown(path) for path in needed if shown(path) != ".")
    return Repeat(
        line, f"Run it in the folder that holds {names}." if names else "Run it in the suite's folder."
    )


def supply(
    cell: Summary, plan: dict[str, Any], other: Summary | None, its_plan: dict[str, Any], veil: Veil | None
) -> Repeat:
    """The command that measures the cell's case in the other one's framework, or in NumPy, with all variants."""
    if plan:
        suites = [*plan["request"].get("suites", ()), *its_plan.get("request", {}).get("suites", ())]
        plan = plan | {"request": plan["request"] | {"suites": list(dict.fromkeys(suites))}}
    return repeat(
        cell | {"framework": other["framework"] if other else BASELINE, "variant": "", "origin": ""},
        plan,
        veil,
    )


def _run(cell: Summary, plan: dict[str, Any]) -> Iterator[Flag]:
    request = plan["request"]
    if cell["suite"] == SCRIPT_SUITE:
        yield from ((f"--{name}", value) for name, value in request.get("tolerance", {}).items())
    else:
        yield "-b", _qualified(cell, request)
        yield "-p", cell["preset"]
    suite = plan.get("frameworks", {}).get(cell["framework"], BUILT_IN)
    picked = f"{suite}:{cell['framework']}" in request.get("frameworks", ())
    yield "-f", f"{suite}:" * picked + glob.escape(cell["framework"])
    yield "--variant", glob.escape(cell["variant"]) or None
    yield "--origin", cell["origin"] or None
    for name in request.get("overrides", ()):
        if name in cell["parameters"]:
            yield "--set", f"{name}={cell['parameters'][name]!r}"
    yield "--dtype", request.get("dtype")
    yield from _sampling(Protocol(**plan["protocol"]), plan["latency"])
    yield "--latency", plan["latency"]
    yield "--end-to-end", plan["end_to_end"]
    yield "--cold", plan["cold"]
    yield "--no-validate", not plan["validate"]
    if memory := plan["limits"]["memory_bytes"]:
        yield "--max-memory", f"{memory / 2**30:g}"


def _sampling(protocol: Protocol, latency: bool) -> Iterator[Flag]:
    named = {"default": protocols.LATENCY} if latency else protocols.PROTOCOLS
    name = next(
        (
            name
            for name, known in named.items()
            if dataclasses.replace(known, trials=protocol.trials) == protocol
        ),
        None,
    )
    if name is None:
        yield "-r", protocol.min_samples
    elif name != "default":
        yield "--protocol", name
    if protocol.trials != (named[name].trials if name else 1):
        yield "--trials", protocol.trials


def _model(cell: Summary, plan: dict[str, Any]) -> tuple[list[str], list[str]]:
    """How to name the model, and the files that this takes: all of its run's, if that did not record their names."""
    request = plan["request"]
    if cell["suite"] == SCRIPT_SUITE:
        files = request["inference"]["model_path"]
        known = zip(files, plan.get("known_as", ()), strict=False)
        files = [file for file, one in known if one["name"] == cell["benchmark"]] or files
        return files, files
    return [_qualified(cell, request)], []


def _infer(cell: Summary, plan: dict[str, Any]) -> Iterator[Flag]:
    asked = dict(plan["request"].get("inference", {})) | {"scenario": cell["preset"], "model_path": None}
    yield "--backend", cell["framework"].removesuffix("_gpu") if asked.get("use_gpu") else cell["framework"]
    yield from ((f"--{name}", value) for name, value in asked.items())
    if (trials := plan["protocol"]["trials"]) != 1:
        yield "--trials", trials


def _shared(cell: Summary, plan: dict[str, Any]) -> Iterator[Flag]:
    limits = Limits(**plan["limits"])
    yield "--threads", cell["threads"]
    yield "--pin", ",".join(map(str, plan["cores"])) or None
    if limits.call_s != protocols.TIMEOUT_S:
        yield "-t", f"{limits.call_s:g}"
    if limits.load_s != protocols.limits(limits.call_s).load_s:
        yield "--compile-timeout", f"{limits.load_s:g}"
    yield "--trace_level", plan["trace"] or None


def _qualified(cell: Summary, request: dict[str, Any]) -> str:
    """With its suite wherever another suite's name could win."""
    plain = cell["suite"] == BUILT_IN and not request.get("suites")
    return f"{cell['suite']}:" * (not plain) + glob.escape(cell["benchmark"])


def _words(flag: str, value: Any) -> list[str]:
    if value is None or isinstance(value, bool):
        return [flag] * bool(value)
    # Apart from its flag, a value that starts with a dash would be taken for another flag.
    return [f"{flag}={value}"] if str(value).startswith("-") else [flag, str(value)]
