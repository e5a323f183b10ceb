"""Jobs that need no framework: listing a class's variants, deriving their files, and counting a case's work."""

import dataclasses
import traceback
from typing import Any

from npbench.errors import Unavailable, Unsupported, one_line
from npbench.frameworks import loader
from npbench.frameworks.base import Framework
from npbench.measure.worker.channel import Channel
from npbench.measure.worker.examples import open_benchmark, open_example
from npbench.records import Job, Outcome

IMPORTING = "importing the framework's class"
_CALLING = ("copy_func", "args", "arg_str", "setup_str", "exec_str")


def phase(number: int) -> str:
    return f"deriving the case's port {number + 1}"


def list_variants(job: Job, channel: Channel) -> Outcome:
    channel.begin(IMPORTING, job.limits.load_s)
    ((spec, _),) = job.ports
    framework = loader.create(spec)
    variants = list(map(dataclasses.asdict, framework.variants(open_benchmark(job))))
    inherits = all(getattr(type(framework), name) is getattr(Framework, name) for name in _CALLING)
    return Outcome(
        "ok", details={"variants": variants, "calls_on_numpy": inherits and not framework.asynchronous}
    )


def derive(job: Job, channel: Channel) -> Outcome:
    """For each of the job's ports, the fields of an outcome whose details hold the `text`, if there is one."""
    channel.begin(IMPORTING, job.limits.load_s)
    frameworks = {spec.name: loader.create(spec) for spec, _ in job.ports}
    found: list[dict[str, Any]] = []
    for number, (spec, name) in enumerate(job.ports):
        channel.begin(phase(number), job.limits.load_s)
        framework, text = frameworks[spec.name], None
        try:
            if loader.makes_files(framework):
                bench, example = open_example(job)  # Afresh, so that no port sees what another has changed.
                text = framework.port_text(bench, name, example.inputs)
            if not isinstance(text, str | None):
                raise TypeError(f"port_text returned a {type(text).__name__}")
            found.append({"status": "ok", "details": {"text": text}})
        except Unsupported as error:
            found.append({"status": "unsupported", "reason": str(error)})
        except Unavailable as error:
            found.append({"status": "unavailable", "reason": str(error)})
        except Exception as error:
            reason = f"{one_line(error)}, while deriving the port"
            found.append({"status": "error", "reason": reason, "output": traceback.format_exc()})
    return Outcome("ok", details={"ports": found})


def count(job: Job, channel: Channel) -> Outcome:
    """The operations and bytes of one call of the reference."""
    from npbench.derive.counting import counter  # Late: a trial should not pay for the compiler.
    from npbench.derive.reader.entry import read_benchmark

    channel.begin("counting the operations", job.limits.load_s)
    bench, example = open_example(job)
    counts = counter.count(read_benchmark(bench, example.inputs, counter.TARGET))
    return Outcome("ok", details=dataclasses.asdict(counts))
