"""Jobs that need a framework's class but not the framework: listing its variants, and deriving their files."""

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
