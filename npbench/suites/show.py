"""All that is known of one benchmark, framework, model or suite, without running its code."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from npbench.arguments import Paths, texts
from npbench.errors import UsageError, suggestion
from npbench.suites import descriptors, environments, known_failures, manage
from npbench.suites.benchmark import Benchmark
from npbench.suites.catalog import Catalog
from npbench.suites.needed_files import needed
from npbench.suites.suite import FOLDERS, Suite

Shown = dict[str, Any]


def show(
    name: str, kind: str | None, suites: Paths | None, read_manifest: Callable[[Path], dict[str, Any]]
) -> Shown:
    """The first of a benchmark, a framework, a model and a suite that has this name, unless `kind` says which."""
    catalog = Catalog(texts(suites))
    is_suite = kind in (None, "suite") and any(suite.is_called(name) for suite in catalog.suites)
    prefix, _, bare = ("", "", name) if is_suite else name.rpartition(":")  # An id may have a colon.
    known: list[str] = []
    describers: dict[str, Callable[[str, Catalog], Shown]] = {
        "benchmark": _benchmark,
        "framework": _framework,
    }
    describers["model"] = functools.partial(_model, read_manifest)
    for one, describe in describers.items():
        if kind in (None, one):
            known += catalog.entries(one, prefix)
            if bare in known:
                return describe(name, catalog)
    if is_suite or kind == "suite" or any(one.name == name for one in catalog.broken):
        return _suite(catalog.suite(name))
    known += [suite.name for suite in catalog.suites if kind is None]
    what = kind or "benchmark, framework, model or suite"
    raise UsageError(f'no {what} is called "{name}"{suggestion(bare, known, "see `npbench list`")}')


def _benchmark(name: str, catalog: Catalog) -> Shown:
    spec, (suite, path) = catalog.benchmark(name), catalog.find("benchmark", name)
    bench = Benchmark.from_spec(spec)
    roles = {path: "descriptor", bench.reference_path: "reference"}
    if spec.info.get("init"):
        roles[bench.initialiser_path] = "initialiser"
    ports: dict[Path, list[str]] = {}
    for framework in catalog.frameworks().specs:
        for port, _ in bench.port_files(framework.info["postfix"], framework.longer_postfixes):
            ports.setdefault(port, []).append(framework.name)
    roles |= {port: f"port for {', '.join(names)}" for port, names in ports.items() if port not in roles}
    used = [file for files in needed([spec], []).values() for file in files if file.name != "suite.json"]
    roles |= {file: "helper" if file.suffix == ".py" else "data" for file in used if file not in roles}
    failures = [
        entry | {"suite": other.name}
        for other in catalog.suites
        for entry in other.known_failures
        if known_failures.is_about(entry, spec.suite, spec.name)
    ]
    return _shown("benchmark", spec.name, suite, descriptors.read(path, "benchmark"), roles) | {
        "known_failures": failures,
        "namesakes": _namesakes("benchmark", spec.name, suite, catalog),
    }


def _framework(name: str, catalog: Catalog) -> Shown:
    spec, (suite, path) = catalog.framework(name), catalog.find("framework", name)
    code = [file for file in needed([], [spec]).get(suite.root, []) if file.suffix == ".py"]
    roles = {path: "descriptor"} | dict.fromkeys(code, "code")
    failures = [
        entry | {"suite": other.name}
        for other in catalog.suites
        for entry in other.known_failures
        if entry.get("framework") == spec.name
    ]
    return _shown("framework", spec.name, suite, descriptors.read(path, "framework"), roles) | {
        "python": environments.interpreter(spec),
        "known_failures": failures,
        "namesakes": _namesakes("framework", spec.name, suite, catalog),
    }


def _suite(suite: Suite) -> Shown:
    path = suite.root / "suite.json"
    roles = {path: "descriptor"} if path.exists() else {}
    for kind in FOLDERS:
        roles |= dict.fromkeys(suite.descriptors(kind).values(), kind)
    return _shown("suite", suite.name, suite, descriptors.read(path, "suite") if path.exists() else {}, roles)


def _model(read_manifest: Callable[[Path], dict[str, Any]], name: str, catalog: Catalog) -> Shown:
    suite, path = catalog.find("model", name)
    return _shown("model", path.stem, suite, read_manifest(path), {path: "descriptor"}) | {
        "namesakes": _namesakes("model", path.stem, suite, catalog)
    }


def _shown(kind: str, name: str, suite: Suite, descriptor: dict[str, Any], roles: dict[Path, str]) -> Shown:
    about = manage.record(suite)
    return {
        "name": name,
        "kind": kind,
        "suite": suite.name,
        "origin": {
            key: about[key] for key in ("kind", "source", "revision", "commit", "folder", "id", "license")
        },
        "descriptor": descriptor,
        "files": [{"path": str(path), "role": role} for path, role in roles.items()],
    }


def _namesakes(kind: str, name: str, suite: Suite, catalog: Catalog) -> list[str]:
    return [
        f"{one.name}:{name}" for one in catalog.suites if one is not suite and name in one.descriptors(kind)
    ]
