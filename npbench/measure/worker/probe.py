"""Jobs about a framework: whether it works here, and which variants it offers."""

import dataclasses
from collections import Counter
from typing import Any

from npbench.frameworks import loader
from npbench.frameworks.base import Framework, Kernel
from npbench.measure.worker import opened_files, packages
from npbench.measure.worker.channel import Channel
from npbench.measure.worker.examples import open_example
from npbench.records import Job, Outcome, Variant
from npbench.suites.benchmark import Benchmark


def open_framework(job: Job, channel: Channel) -> Framework:
    assert job.framework is not None
    channel.begin("importing the framework", job.limits.load_s)
    framework = loader.create(job.framework)
    framework.save_strict |= job.settings.save_strict
    framework.load_strict |= job.settings.load_strict
    framework.prepare()
    return framework


def lists_own_ports(framework: Framework) -> bool:
    """Whether the only way to learn its variants is to load them all."""
    return type(framework).implementations is not Framework.implementations


def implementations(framework: Framework, bench: Benchmark) -> dict[str, Kernel]:
    found: dict[str, Kernel] = {}
    seen: Counter[str] = Counter()
    for kernel, name in framework.implementations(bench):
        seen[name] += 1
        found[str(name) if seen[name] == 1 else f"{name}-{seen[name]}"] = kernel
    return found


def settings(framework: Framework) -> dict[str, Any]:
    """The framework's settings, with the BLAS and OpenMP pools that are loaded and their real sizes."""
    try:
        from threadpoolctl import threadpool_info
    except ImportError:  # Another interpreter needs only NumPy and the framework.
        return framework.settings()
    keys = ("user_api", "internal_api", "version", "num_threads")
    return framework.settings() | {
        "pools": [{key: pool.get(key) for key in keys} for pool in threadpool_info()]
    }


def probe(job: Job, channel: Channel) -> Outcome:
    read = opened_files.watch()
    framework = open_framework(job, channel)
    details: dict[str, Any] = {"version": str(framework.version()), "variants": None}
    if not lists_own_ports(framework):
        details["variants"] = loader.variants(framework, job.benchmarks)
    if "python" in framework.info:
        details["interpreter"] = packages.describe()
    found = settings(framework)
    return Outcome("ok", settings=found, details=details | {"files": read()})


def discover(job: Job, channel: Channel) -> Outcome:
    framework = open_framework(job, channel)
    channel.begin("loading the ports", job.limits.load_s)
    bench, _ = open_example(job)
    known = {variant.name: variant for variant in reversed(framework.variants(bench))}
    try:
        names = list(implementations(framework, bench))
    except (ModuleNotFoundError, FileNotFoundError) as error:
        # NPBench's subclasses reach for the port without asking whether there is one.
        port = f"{bench.info['module_name']}_{framework.info['postfix']}"
        if port not in str(error) or any(variant.origin == "written" for variant in known.values()):
            raise
        names = []
    variants = [known.get(name, Variant(name, "written")) for name in names]
    return Outcome("ok", details={"variants": [dataclasses.asdict(variant) for variant in variants]})
