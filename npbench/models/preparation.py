"""Jobs about a model that time nothing: whether a backend works here, and getting the weights ready."""

import dataclasses
import functools
import importlib.util
import os
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from npbench.errors import Unavailable, UsageError, one_line
from npbench.inference.backends import Backend
from npbench.measure.worker import array_files
from npbench.measure.worker.channel import Channel
from npbench.models import conversion, runtimes
from npbench.models.accuracy import Outputs
from npbench.models.hooks import Failure
from npbench.models.manifest import Manifest, Weights
from npbench.models.pipeline import Batch, Pipeline, Samples
from npbench.models.weights import Fetcher, cached
from npbench.records import Job, Outcome, Variant
from npbench.spans.recorder import Recorder

CHECKED_SAMPLES = 4


@dataclass
class Prepared:
    """What the reference job leaves for the trials. Each mapping is by backend."""

    graphs: dict[str, Path | Outcome] = field(default_factory=dict)  # or why there is none
    inputs: list[Batch] = field(default_factory=list)
    outputs: dict[str, Outputs | str] = field(default_factory=dict)  # for `inputs`, or why there are none


def open_backend(job: Job, channel: Channel, recorder: Recorder) -> Backend:
    assert job.framework is not None
    channel.begin("importing the backend", job.limits.load_s)
    runtimes.require("mlperf_loadgen")
    info = job.framework.info
    file = Path(job.framework.root, info["class"].rpartition(":")[0])
    kind = runtimes.from_file(file) if file.suffix == ".py" else runtimes.BUILT_IN[info["backend"]]
    backend = kind(job.threads, info["gpu"], recorder)
    backend.prepare()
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
    backend = open_backend(job, channel, Recorder())
    offer = [dataclasses.asdict(Variant("default", "written"))]
    details = {"version": str(backend.version()), "variants": [offer] * len(job.models)}
    return Outcome("ok", settings=backend.settings(), details=details)


def prepare(job: Job, channel: Channel) -> Outcome:
    """Fetch or build every backend's weights. If it has several, leave the built-in ones' outputs for the check."""
    manifest, prepared = open_manifest(job), Prepared()
    several = len(manifest.backends) > 1 or job.models[0].added_backends
    beat = functools.partial(channel.begin, "fetching and converting the weights", job.limits.load_s)
    fetcher = Fetcher(manifest, Path(job.models[0].folder), beat)

    @functools.cache
    def samples() -> Samples:
        opened = open_samples(job, channel, Recorder())
        opened.hooks.try_imports("postprocess")
        channel.begin("loading and preprocessing samples", job.limits.load_s)
        opened.load(range(min(opened.count, CHECKED_SAMPLES)))
        prepared.inputs = list(opened.loaded.values())
        return opened

    def graph(name: str, weights: Weights) -> Path:
        # First, so that nobody waits for a download only to hear that the data or a package is missing.
        opened = samples()
        beat()
        found = fetcher.graph(weights)
        if name != "onnxruntime":
            return found
        return conversion.onnx_graph(found, weights, lambda: opened.batch([0, 0]))

    for name, weights in manifest.backends.items():
        found = prepared.graphs[name] = _or_failure(graph, name, weights)
        if several and name in runtimes.BUILT_IN:
            channel.begin(f"running the model on {name}", job.limits.load_s)
            outputs = (
                found if isinstance(found, Outcome) else _or_failure(_outputs, job, name, found, samples())
            )
            prepared.outputs[name] = outputs.reason if isinstance(outputs, Outcome) else outputs
    array_files.save(Path(job.folder, "prepared"), prepared)
    return Outcome("ok")


def outputs_of(pipeline: Pipeline, inputs: Sequence[Batch]) -> Outputs:
    return [pipeline.predict(pipeline.samples.retyped(batch)) for batch in inputs]


def _outputs(job: Job, name: str, graph: Path, samples: Samples) -> Outputs:
    """Cached, so that a run on one backend does not load the other every time."""
    weights, kind = open_manifest(job).backends[name], runtimes.BUILT_IN[name]
    inputs = list(samples.loaded.values())

    def compute(folder: Path) -> None:
        backend = kind(job.threads, None, Recorder())
        backend.prepare()
        backend.load(graph, weights)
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
    return array_files.load(cached((weights, signatures, values), compute) / "outputs")


def _or_failure(step: Callable[..., Any], *arguments: Any) -> Any:
    """What `step` returns, or an outcome for its failure: one backend's is no reason to give up on another."""
    try:
        return step(*arguments)
    except Unavailable as error:
        return Outcome("unavailable", str(error))
    except (Failure, UsageError) as error:
        return Outcome("error", str(error), output=traceback.format_exc())
    except ImportError as error:
        return Outcome("unavailable", f"{one_line(error)}; pip install '.[infer]' in the clone")
    except Exception as error:
        return Outcome(
            "error", f"{one_line(error)}, while preparing the weights", output=traceback.format_exc()
        )
