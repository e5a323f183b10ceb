"""What is not as it was when a run was measured."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from packaging.utils import canonicalize_name

from npbench import keys
from npbench.measure import environment, source_files
from npbench.measure.plan import Plan
from npbench.reproduce.replay_work import Replay
from npbench.reproduce.stored_run import HARDWARE
from npbench.results import words
from npbench.suites import environments
from npbench.version import harness_digest

Difference = dict[str, Any]  # its `kind` and `name`, and its values `then` and `now`, None where it is absent

_CODE = "of npbench itself"


def find(replay: Replay, plan: Plan) -> list[Difference]:
    """Between a stored run and the plan that replays it. What the run's row does not hold is passed over."""
    stored, now = replay.stored, environment.describe(plan.columns)
    found = [_one(kind, name, "there", None) for kind, name in replay.gone]
    if stored.roots:
        found += _files(stored.roots, source_files.record(plan), replay)
        found += _changed("code", {_CODE: stored.plan["harness"]}, {_CODE: harness_digest()})
        found += _interpreters(stored.interpreters, plan, now["environment"]["interpreters"])
    else:
        found += _digests(replay, plan)
    for place in stored.places.values():
        found += _software(place["environment"], now["environment"])
        found += _shared("machine", place["hardware"], now["hardware"], (*HARDWARE, "os"))
    return list({repr(one): one for one in found}.values())


def _files(
    then: Sequence[source_files.Root], now: Sequence[source_files.Root], replay: Replay
) -> list[Difference]:
    renamed = {old: new for (old, _), new in replay.suites.items()}
    before = {
        f"{renamed.get(root.name, root.name)}/{file}": digest
        for root in then
        for file, digest in root.files.items()
    }
    after = {f"{root.name}/{file}": digest for root in now for file, digest in root.files.items()}
    return _changed("source", before, after)


def _digests(replay: Replay, plan: Plan) -> Iterator[Difference]:
    """A row without a list of files still has its cells' digests."""
    then = {keys.IN_RUN.text(cell): cell for cell in replay.cells}
    for case in plan.cases:
        for column in plan.columns:
            for entry in plan.entries(case, column, plan.offer(case, column) or []):
                if old := then.get(keys.IN_RUN.text(vars(entry.cell))):
                    name, port = old["benchmark"], f"{old['benchmark']} · {words.port(old)}"
                    yield from _changed("source", {name: old["digest"]}, {name: entry.cell.digest})
                    if old["origin"] != "derived":  # Nothing has been derived yet.
                        yield from _changed("source", {port: old["source"]}, {port: entry.cell.source})


def _interpreters(then: Mapping[str, Any], plan: Plan, now: Mapping[str, Any]) -> Iterator[Difference]:
    """The frameworks that have lost an environment of their own, or gained one."""
    for spec in (column.framework for column in plan.columns):
        if spec.name in now and spec.name not in then:
            yield _one("interpreter", spec.name, None, now[spec.name]["python"])
        elif spec.name in then and not (
            spec.name in now or ("python" in spec.info and shutil.which(environments.interpreter(spec)))
        ):
            yield _one("interpreter", spec.name, then[spec.name]["python"], None)


def _software(then: Mapping[str, Any], now: Mapping[str, Any]) -> Iterator[Difference]:
    yield from _shared("version", then, now, ("npbench", "python"))
    yield from _shared("version", then["frameworks"], now["frameworks"], list(now["frameworks"]))
    yield from _changed("version", {"BLAS": _blas(then)}, {"BLAS": _blas(now)})
    yield from _changed("package", _packages(then), _packages(now))
    for framework, old in then.get("interpreters", {}).items():
        if new := now["interpreters"].get(framework):
            digests = ({framework: one.get("image", {}).get("digest")} for one in (old, new))
            yield from _changed("image", *digests)
            listed = [{"python": one["python"], **one["packages"]} for one in (old, new)]
            for one in _changed("package", *listed):
                yield one | {"name": f"{one['name']} (for {framework})"}
    if "variables" in then:
        yield from _changed("variable", then["variables"], now["variables"])


def _packages(software: Mapping[str, Any]) -> dict[str, str]:
    listed: dict[str, str] = {
        canonicalize_name(name): version for name, version in software["packages"].items()
    }
    listed.pop("npbench", None)  # It has a line of its own.
    return listed


def _blas(software: Mapping[str, Any]) -> str:
    return ", ".join(sorted({f"{pool['internal_api']} {pool['version']}" for pool in software["blas"]}))


def _shared(
    kind: str, then: Mapping[str, Any], now: Mapping[str, Any], names: Sequence[str]
) -> list[Difference]:
    return [
        _one(kind, name, then[name], now[name]) for name in names if then.get(name, now[name]) != now[name]
    ]


def _changed(kind: str, then: Mapping[str, Any], now: Mapping[str, Any]) -> list[Difference]:
    names = sorted(name for name in {*then, *now} if then.get(name) != now.get(name))
    return [_one(kind, name, then.get(name), now.get(name)) for name in names]


def _one(kind: str, name: str, then: Any, now: Any) -> Difference:
    return {"kind": kind, "name": name, "then": then, "now": now}
