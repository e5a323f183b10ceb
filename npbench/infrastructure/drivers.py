"""NPBench's way to drive a measurement from Python, on top of our runner."""

import sys
import time
from pathlib import Path

from npbench.frameworks import loader
from npbench.frameworks.base import Framework
from npbench.suites import line_counts
from npbench.suites.benchmark import Benchmark


def generate_framework(fname: str, save_strict: bool = False, load_strict: bool = False) -> Framework:
    from npbench.suites import current_folder

    framework = loader.create(current_folder.catalog().framework(fname))
    framework.save_strict, framework.load_strict = save_strict, load_strict
    return framework


class Test:
    """Measures a benchmark in worker processes and stores it in `npbench.db`.

    The workers make their own instance of the class that the framework's descriptor names.
    """

    __test__ = False  # not one for pytest

    def __init__(
        self, bench: Benchmark, framework: Framework, numpy_framework: Framework | None = None
    ) -> None:
        self.bench, self.framework = bench, framework

    def run(
        self,
        preset: str,
        validate: bool = True,
        repeat: int = 10,
        timeout: float = 200.0,
        ignore_errors: bool = True,
    ) -> None:
        from npbench.compat.runs import ScriptOptions, run_like_npbench
        from npbench.records import FAILED
        from npbench.results import words
        from npbench.suites import current_folder

        framework = self.framework
        if type(loader.create(framework.spec)) is not type(framework):
            raise TypeError(
                f'workers would measure the "class" of {framework.fname}.json, not {type(framework).__name__}; '
                "name your class there"
            )
        bench, port = (f"{spec.suite}:{spec.name}" for spec in (self.bench.spec, framework.spec))
        options = ScriptOptions(
            bench,
            port,
            preset=preset,
            validate=validate,
            repeat=repeat,
            timeout=timeout,
            save_strict=framework.save_strict,
            load_strict=framework.load_strict,
            suites=current_folder.folders(),
        )
        measured = run_like_npbench(options)
        cells = measured.rows
        for cell in cells:
            timed = f"{words.case(cell)} · {words.port(cell)}: {words.seconds(cell['median_s'])}"
            print(timed if cell["status"] == "ok" else words.failure(cell))
        for note in measured.attrs["notes"]:
            print(note, file=sys.stderr)
        failures = [words.failure(cell) for cell in cells if cell["status"] in FAILED]
        if failures and not ignore_errors:
            raise RuntimeError(failures[0])


class LineCount:
    """The code lines of a framework's written ports."""

    def __init__(
        self, bench: Benchmark, framework: Framework, numpy_framework: Framework | None = None
    ) -> None:
        self.bench, self.framework = bench, framework

    def count(self) -> dict[str, tuple[int | None, int | None]]:
        """For each variant, its code lines and those that differ from the reference's. They go into `lcounts`."""
        from npbench.arguments import DATABASE
        from npbench.results.store import sql
        from npbench.results.store.database import Store

        info, framework = self.bench.info, self.framework
        counts = {
            name: line_counts.count(Path(path), self.bench.reference_path)
            for path, name in framework.impl_files(self.bench)
            if Path(path).is_file()
        }
        labels = {name: info.get(name) or "" for name in ("kind", "domain", "dwarf")}
        labels |= {"timestamp": int(time.time()), "benchmark": info["short_name"], "mode": "main"}
        labels |= {"framework": framework.fname, "version": framework.version()}
        added = [labels | {"details": name, "count": n, "npdiff": new} for name, (n, new) in counts.items()]
        with Store(DATABASE, write=True) as store, store.snapshot(write=True):
            sql.insert(store.connection, "imported_lcounts", added, [*labels, "details", "count", "npdiff"])
        return counts
