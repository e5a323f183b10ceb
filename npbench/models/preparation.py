"""Jobs about a model that time nothing: whether a backend works here, and getting the weights ready."""

import dataclasses
import functools
import importlib.util
import os
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from npbench.errors import Unavailable, Unsupported, UsageError, one_line
from npbench.frameworks.packages import require as require_package
from npbench.inference.backends import Backend
from npbench.measure.worker import array_files, packages
from npbench.measure.worker.channel import Channel
from npbench.measure.worker.outside import BOOT
from npbench.models import conversion, runtimes
from npbench.models.accuracy import Outputs
from npbench.models.hooks import Failure
from npbench.models.manifest import Manifest
from npbench.models.pipeline import Batch, Pipeline, Samples
from npbench.models.runtimes.packages import require
from npbench.models.weights import Fetcher, cached
from npbench.records import Job, Outcome, Variant
from npbench.spans.recorder import Recorder

CHECKED_SAMPLES = 4
_READING_ONNX = ("onnxruntime", "iree")


@dataclass
class Prepared:
    """What the reference job leaves for the trials. Each mapping is by backend."""

    graphs: dict[str, Path | Outcome] = field(default_factory=dict)  # or why there is none
    inputs: list[Batch] = field(default_factory=list)
    outputs: dict[str, Outputs | str] = field(default_factory=dict)  # for `inputs`, or why there are none


def backend_class(job: Job, channel: Channel) -> type[Backend]:
    assert job.framework is not None
    channel.begin("importing the backend", job.limits.load_s)
    file = Path(job.framework.root, job.framework.info["class"].rpartition(":")[0])
    return (
        runtimes.from_file(file) if file.suffix == ".py" else runtimes.BUILT_IN[job.framework.info["backend"]]
    )


def open_backend(job: Job, kind: type[Backend], recorder: Recorder) -> Backend:
    assert job.framework is not None
    backend = kind(job.threads, job.framework.info["gpu"], recorder)
    backend.prepare()
    if "python" in job.framework.info:
        require_package("mlperf_loadgen", "its environment needs the package mlcommons-loadgen")
    require("mlperf_loadgen")
    return backend


def open_manifest(job: Job) -> Manifest:
    return Manifest.from_json(job.models[0].manifest)


def open_samples(job: Job, channel: Channel, recorder: Recorder) -> Samples:
    channel.begin("running the hook init", job.limits.load_s)
    os.chdir(job.settings.home)  # Hooks may read files by relative paths.
    samples = Samples(
        open_manifest(job),
        Path(job.models[0].folder),
        job.parameters.get("count", 0),
        recorder,
        lambda: channel.begin(channel.phase, job.limits.load_s),
    )
    if samples.synthetic and job.parameters.get("accuracy"):
        raise Failure("there is no accuracy on synthetic inputs; set DATA_DIR to the dataset's folder")
    return samples


def probe(job: Job, channel: Channel) -> Outcome:
    assert job.framework is not None
    backend = open_backend(job, backend_class(job, channel), Recorder())
    offer = [dataclasses.asdict(Variant("default", "written"))]
    details = {"version": str(backend.version()), "variants": [offer] * len(job.models)}
    own = {"interpreter": packages.describe()} if "python" in job.framework.info else {}
    return Outcome("ok", settings=backend.settings(), details=details | own)


class _Graphs:
    """A model's graphs, and the first samples, which converting and checking them take."""

    def __init__(self, job: Job, channel: Channel) -> None:
        self.job, self.channel, self.manifest = job, channel, open_manifest(job)
        self.beat = functools.partial(channel.begin, "fetching and converting the weights", job.limits.load_s)
        self.fetcher = Fetcher(self.manifest, Path(job.models[0].folder), self.beat)
        self.inputs: list[Batch] = []

    @functools.cached_property
    def samples(self) -> Samples:
        opened = open_samples(self.job, self.channel, Recorder())
        opened.hooks.try_imports("postprocess")
        self.channel.begin("loading and preprocessing samples", self.job.limits.load_s)
        opened.load(range(min(opened.count, CHECKED_SAMPLES)))
        self.inputs += opened.loaded.values()
        return opened

    def graph(self, name: str) -> Path:
        if name not in self.job.models[0].apart:
            # First, so that nobody waits for a download only to hear that the data or a package is missing.
            _ = self.samples
        self.beat()
        found = self.fetcher.graph(name)
        if name not in _READING_ONNX:
            return found
        return conversion.onnx_graph(found, self.manifest.backends[name], lambda: self.samples.batch([0, 0]))


def prepare(job: Job, channel: Channel) -> Outcome:
    """Fetch or build the backends' weights, and leave the outputs that they are checked against."""
    model, graphs = job.models[0], _Graphs(job, channel)
    prepared = Prepared(inputs=graphs.inputs)
    for name in model.prepared:
        found = prepared.graphs[name] = _or_failure(graphs.graph, name)
        if name in model.references:
            channel.begin(f"running the model on {name}", job.limits.load_s)
            outputs = (
                found
                if isinstance(found, Outcome)
                else _or_failure(_outputs, job, name, found, graphs.samples)
            )
            prepared.outputs[name] = outputs.reason if isinstance(outputs, Outcome) else outputs
    # The model's `build` hook needs our packages, which the worker that asks for its files may lack.
    if model.apart or not model.prepared:
        if isinstance(failure := _or_failure(graphs.fetcher.built), Outcome):
            prepared.graphs = dict.fromkeys(graphs.manifest.backends, failure) | prepared.graphs
    array_files.save(Path(job.folder, "prepared"), prepared)
    return Outcome("ok")


def section_for(job: Job, kind: type[Backend]) -> str:
    """The name under which the manifest has a graph for the job's backend, whose class is `kind`."""
    assert job.framework is not None
    own, sections = job.framework.info["backend"], open_manifest(job).backends
    for name in (own, kind.reads):
        if name in sections:
            return name
    raise Unsupported(f"the manifest has no graph for {own}, only for {', '.join(sections)}")


def own_graph(job: Job, channel: Channel) -> Path | Outcome:
    """A graph that is not among the prepared ones. Building it must leave nothing in the process that is measured."""
    channel.begin("building the backend's graph", job.limits.load_s)
    with tempfile.TemporaryDirectory(dir=channel.scratch) as scratch:
        other = Channel(Path(scratch))
        other.send_job(job.but(kind="graph"))
        code = subprocess.call([sys.executable, "-P", BOOT, scratch], cwd=scratch)
        outcome = other.outcome() or Outcome("crashed", f"building the graph ended with code {code}")
    return Path(outcome.details["graph"]) if outcome.status == "ok" else outcome


def build_graph(job: Job, channel: Channel) -> Outcome:
    """What `own_graph` asks for, in the backend's environment."""
    graphs, kind = _Graphs(job, channel), backend_class(job, channel)
    name = section_for(job, kind)
    if name in graphs.manifest.builds:
        # The hook finds the runtime set up as a trial has it. Once its result is cached, nothing is imported.
        found = _or_failure(graphs.fetcher.graph, name, lambda: open_backend(job, kind, Recorder()))
    else:
        found = _or_failure(graphs.graph, name)
    return found if isinstance(found, Outcome) else Outcome("ok", details={"graph": str(found)})


def outputs_of(pipeline: Pipeline, inputs: Sequence[Batch]) -> Outputs:
    return [pipeline.predict(pipeline.samples.retyped(batch)) for batch in inputs]


def _outputs(job: Job, name: str, graph: Path, samples: Samples) -> Outputs:
    """Cached, so that a run on one backend does not load the other every time."""
    weights, kind = open_manifest(job).backends[name], runtimes.BUILT_IN[name]
    inputs = list(samples.loaded.values())

    def compute(folder: Path) -> None:
        backend = kind(job.threads, None, Recorder())
        backend.prepare()
        backend.load(backend.compile(graph, weights), weights)
        types = samples.types
        array_files.save(folder / "outputs", outputs_of(Pipeline(samples, backend, 1), inputs))
        samples.types = types

    package = importlib.util.find_spec(kind.package)
    files = [*weights.parts(graph), *([Path(package.origin)] if package and package.origin else [])]
    signatures = [(str(file), file.stat().st_size, file.stat().st_ctime_ns) for file in files]
    values = [
        (array.dtype.str, array.shape, array.tolist() if array.dtype.hasobject else array.tobytes())
        for batch in inputs
        for array in batch
    ]
    return array_files.load(
        cached((name, dataclasses.astuple(weights), signatures, values), compute) / "outputs"
    )


def _or_failure(step: Callable[..., Any], *arguments: Any) -> Any:
    """What `step` returns, or an outcome for its failure: one backend's is no reason to give up on another."""
    try:
        return step(*arguments)
    except Unavailable as error:
        return Outcome("unavailable", str(error))
    except Unsupported as error:
        return Outcome("unsupported", str(error))
    except (Failure, UsageError) as error:
        return Outcome("error", str(error), output=traceback.format_exc())
    except ImportError as error:
        return Outcome("unavailable", f"{one_line(error)}; pip install '.[infer]' in the clone")
    except Exception as error:
        return Outcome(
            "error", f"{one_line(error)}, while preparing the weights", output=traceback.format_exc()
        )
