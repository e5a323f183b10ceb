"""One trial of a model: load it, check its outputs, and let LoadGen drive it."""

import dataclasses
import functools
import re
import time
import traceback
from pathlib import Path
from typing import Any

from npbench.errors import one_line
from npbench.measure.worker import array_files, memory
from npbench.measure.worker.channel import Channel
from npbench.models import accuracy, preparation, sampling
from npbench.models.hooks import Failure
from npbench.models.loadgen_keys import LOADED
from npbench.models.pipeline import Pipeline
from npbench.models.settings import Settings
from npbench.records import Job, Outcome
from npbench.spans.recorder import Recorder


def run_trial(job: Job, channel: Channel) -> Outcome:
    recorder = Recorder(job.settings.trace)
    try:
        outcome = _Trial(job, channel, recorder).run()
    except Failure as error:
        outcome = Outcome("error", str(error))
    channel.begin("collecting the trace", job.limits.load_s)
    return dataclasses.replace(outcome, spans=recorder.finish())


class _Trial:
    def __init__(self, job: Job, channel: Channel, recorder: Recorder) -> None:
        self.job, self.channel, self.recorder = job, channel, recorder
        self.manifest, self.settings = preparation.open_manifest(job), Settings(**job.parameters)
        self.prepared: preparation.Prepared = array_files.load(Path(job.folder, "prepared"))
        self.warnings: list[str] = []
        self.metrics: dict[str, Any] = {}

    def run(self) -> Outcome:
        job = self.job
        memory.settle_allocator()
        with self.recorder.span("load"):
            kind = preparation.backend_class(job, self.channel)
            entry = preparation.section_for(job, kind)
            backend = preparation.open_backend(job, kind, self.recorder)
            graph = self.prepared.graphs.get(entry) or preparation.own_graph(job, self.channel)
            if isinstance(graph, Outcome):
                print(graph.output)  # A failed cell keeps what its own worker printed.
                return graph
            weights = self.manifest.backends[entry]
            self.channel.begin("compiling the model", job.limits.load_s)
            graph = backend.compile(graph, weights)
            self.channel.begin("loading the model", job.limits.load_s)
            start = time.perf_counter()
            backend.load(graph, weights)
            load_s = time.perf_counter() - start
            samples = preparation.open_samples(job, self.channel, self.recorder)
        if entry == self._name and not _meets(backend.version(), weights.version):
            self.warnings.append(
                f"the manifest pins {entry} {weights.version}, but this is {backend.version()}"
            )
        if samples.synthetic:
            self.warnings.append(
                "the inputs are synthetic; set DATA_DIR to the dataset's folder for real ones"
            )
        self.metrics |= {
            "dataset": self.manifest.dataset or job.models[0].name,
            "synthetic": samples.synthetic,
        }
        pipeline = Pipeline(samples, backend, self.settings.max_batchsize or self.manifest.max_batchsize)
        memory.forget_peak()
        with self.recorder.span("warm-up"):
            first_call_s, wrong = self._warm_up(pipeline)
        outcome = Outcome("invalid", wrong) if wrong else self._drive(pipeline)
        self.warnings += pipeline.warnings
        warning = {"warning": "; ".join(self.warnings)} if self.warnings else {}
        return dataclasses.replace(
            outcome, load_s=load_s, first_call_s=first_call_s, settings=backend.settings() | warning
        )

    @property
    def _name(self) -> str:
        assert self.job.framework is not None
        return self.job.framework.info["backend"]

    def _warm_up(self, pipeline: Pipeline) -> tuple[float, str | None]:
        """The first call's seconds, and what is wrong with the outputs."""
        samples = pipeline.samples
        self.channel.begin("loading and preprocessing samples", self.job.limits.load_s)
        samples.load([0])
        pipeline.check_inputs(samples.batch([0]))
        if not self.settings.conf.get(LOADED):
            loaded = sampling.loadable(sum(array.size for array in samples.batch([0])))
            self.settings = dataclasses.replace(self.settings, conf=self.settings.conf | {LOADED: loaded})
        self.channel.begin("running the first query", self.job.limits.call_s)
        start = time.perf_counter()
        first = pipeline.predict(samples.batch([0]))
        first_call_s = time.perf_counter() - start
        if accuracy.has_nan(first):
            return first_call_s, "the outputs for sample 0 hold NaN"
        pipeline.decode(0, pipeline.postprocess(first, [0])[0])
        self.channel.begin("checking the outputs", self.job.limits.load_s)
        samples.unload([])
        return first_call_s, self._cross_check(pipeline)

    def _cross_check(self, pipeline: Pipeline) -> str | None:
        others = {name: found for name, found in self.prepared.outputs.items() if name != self._name}
        self.metrics["checked_against"] = []
        for name, theirs in others.items():
            if isinstance(theirs, str):
                self.warnings.append(f"not checked against {name}: {theirs}")
            elif wrong := accuracy.disagreement(
                preparation.outputs_of(pipeline, self.prepared.inputs), theirs
            ):
                return f"its outputs differ from {name}'s, so one of the two is wrong: {wrong}"
            else:
                self.metrics["checked_against"].append(name)
        return None

    def _drive(self, pipeline: Pipeline) -> Outcome:
        # Late: `open_backend` has said how to get LoadGen if it is missing.
        from npbench.models import metrics, scenarios, system_under_test

        begin, limits = self.channel.begin, self.job.limits
        monitor = system_under_test.Monitor(
            self.channel.scratch,
            functools.partial(begin, "running a query", limits.call_s),
            functools.partial(begin, "loading samples or waiting for LoadGen", limits.load_s),
            _take_peak,
        )
        with self.recorder.span("calibrate"):
            monitor.waiting()
            capacity = scenarios.calibrate(pipeline, monitor, self.settings)
        warm, resting = _take_peak(), _take_peak()
        measured = scenarios.measure(pipeline, monitor, self.settings, capacity)
        test = measured.test
        outcome = Outcome("ok", metrics=self.metrics | metrics.metrics(measured), details={"logs": test.logs})
        if (error := test.system.error) is not None:
            traceback.print_exception(error)
            reason = (
                str(error) if isinstance(error, Failure) else f"{one_line(error)}, while answering a query"
            )
            return dataclasses.replace(outcome, status="error", reason=reason)
        if not test.valid:
            return dataclasses.replace(outcome, status="invalid", reason=metrics.explanation(test))
        outcome = dataclasses.replace(outcome, peak_memory=max(warm, resting + test.system.growth))
        if self.settings.accuracy:
            return self._scored(outcome, pipeline, test.system.answers)
        return dataclasses.replace(
            outcome, samples_ns=metrics.samples_ns(test), latency=metrics.latency(test)
        )

    def _scored(self, outcome: Outcome, pipeline: Pipeline, answers: dict[int, Any]) -> Outcome:
        self.channel.begin("scoring the answers", self.job.limits.load_s)
        try:
            with self.recorder.span("score"):
                scores = accuracy.score(pipeline.samples, self.manifest.dataset, answers)
        except Failure as error:  # The log of the answers is still worth having.
            return dataclasses.replace(outcome, status="error", reason=str(error))
        if scores is None:
            self.warnings.append(
                'the dataset has no "score" hook, so the answers are only in the accuracy log'
            )
            return outcome
        found = {"accuracy": scores, "headline": next(iter(scores))}  # The store sorts keys.
        return dataclasses.replace(outcome, metrics=(outcome.metrics or {}) | found)


def _meets(installed: str, pin: str) -> bool:
    """A bare version pins its major and minor numbers. `>=` and `^` allow later ones, and `x` any."""
    have, wanted = ([int(part) for part in re.findall(r"\d+", text)[:2]] for text in (installed, pin))
    if pin.startswith(">"):
        return have >= wanted
    if pin.startswith("^"):
        return have >= wanted and have[:1] == wanted[:1]
    return not have or have[: len(wanted)] == wanted


def _take_peak() -> int:
    peak = memory.peak() or 0
    memory.forget_peak()
    return peak
