"""From samples' indices to answers: a manifest's hooks around a backend."""

import json
import operator
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from npbench.errors import one_line
from npbench.inference.backends import Backend
from npbench.models.hooks import Failure, Hooks
from npbench.models.manifest import Manifest
from npbench.models.weights import Fetcher
from npbench.spans.levels import MODEL
from npbench.spans.recorder import Recorder

Batch = Sequence[np.ndarray]  # one array for each input, with the samples along its first axis
_NUMBER_TYPES = {np.dtype(code).name for code in "?bBhHiIqQefd"}


class Samples:
    """A dataset, with the preprocessed inputs of the samples that are loaded. `count` is 0 for all of them."""

    def __init__(
        self,
        manifest: Manifest,
        folder: Path,
        count: int,
        recorder: Recorder,
        beat: Callable[[], None] = lambda: None,
    ) -> None:
        if data_dir := manifest.data_dir or os.environ.get("DATA_DIR"):
            os.environ["DATA_DIR"] = os.path.abspath(os.path.expanduser(data_dir))
        sys.path.append(str(folder))  # Hooks may import the manifest's neighbours.
        shared = {name: hook for name, hook in manifest.hooks.items() if name != "build"}
        self.hooks = Hooks(shared, {"fetch": Fetcher(manifest, folder, beat).file})
        self.context = {"folder": str(folder)}
        self.recorder = recorder
        self.types, self.output_types = manifest.input_types, manifest.output_types
        self.loaded: dict[int, Batch] = {}
        found = self.hooks.function("init")(count)
        if not hasattr(found, "__index__") or found < 1:
            raise self.hooks.complaint(
                "init", f"must return the number of samples, at least 1, not {found!r:.60}"
            )
        self.count = operator.index(found)
        self.whole = self.count != count  # Nothing was left out for the sake of `count`.
        self.synthetic = self.hooks.namespace.get("SYNTHETIC") is True

    def load(self, indices: Iterable[int]) -> None:
        indices = list(dict.fromkeys(indices))
        self.hooks.function("load")(list(indices))
        preprocess = self.hooks.function("preprocess")
        for index in indices:
            with self.recorder.span("preprocess", MODEL, sample=index):
                self.loaded[index] = self._inputs(preprocess(self.context, str(index)))

    def unload(self, indices: Iterable[int]) -> None:
        self.hooks.function("unload")(list(dict.fromkeys(indices)))
        self.loaded.clear()

    def batch(self, indices: Sequence[int]) -> Batch:
        """Always a copy: a model may write into its inputs, and a sample is asked for many times."""
        if len(indices) == 1:
            return [array.copy() for array in self.loaded[indices[0]]]
        try:
            return list(map(np.concatenate, zip(*[self.loaded[index] for index in indices], strict=True)))
        except ValueError as error:
            advice = (
                "returns samples of different shapes, which make no batch; pad them, or use --max_batchsize 1"
            )
            raise self.hooks.complaint("preprocess", advice) from error

    def retyped(self, inputs: Batch) -> Batch:
        """A batch of one that was made for another backend."""
        return self._inputs(tuple(array[0] for array in inputs))

    def _inputs(self, made: Any) -> Batch:
        several = isinstance(made, tuple) or (isinstance(made, list) and len(made) == len(self.types) > 1)
        inputs = []
        for place, value in enumerate(made if several else [made]):
            try:
                inputs.append(_typed(value, self.types[place] if place < len(self.types) else "")[None])
            except (TypeError, ValueError) as error:
                advice = f"input {place} is no array of numbers or of strings: {one_line(error, 120)}"
                raise self.hooks.complaint("preprocess", advice) from error
        return inputs


class Pipeline:
    """The timed part: batching, the backend and `postprocess`."""

    def __init__(self, samples: Samples, backend: Backend, batch_size: int) -> None:
        self.samples, self.backend, self.batch_size = samples, backend, batch_size
        self._postprocess = samples.hooks.function("postprocess", _rows)
        known = backend.input_types()
        self._arity = None if known is None else len(known)
        if known:
            declared = dict(enumerate(samples.types))
            samples.types = [kind or declared.get(place, "") for place, kind in enumerate(known)]
        self.warnings: list[str] = []
        self._declared = {
            place: np.dtype(name) for place, name in enumerate(samples.output_types) if name in _NUMBER_TYPES
        }

    def check_inputs(self, inputs: Batch) -> None:
        if self._arity not in (None, len(inputs)):
            advice = f"returns {len(inputs)} inputs, but the graph takes {self._arity}; return one array or a tuple"
            raise self.samples.hooks.complaint("preprocess", advice)

    def predict(self, inputs: Batch) -> list[Any]:
        try:
            return self.backend.predict(inputs)
        except (Exception, SystemExit) as error:
            shapes = ", ".join(f"{array.dtype}{list(array.shape)}" for array in inputs)
            advice = "; if the graph takes no batches, use --max_batchsize 1" * (len(inputs[0]) > 1)
            raise Failure(f"the backend failed on the inputs {shapes}: {one_line(error)}{advice}") from error

    def postprocess(self, outputs: list[Any], indices: Sequence[int]) -> Sequence[Any]:
        """One answer for each sample."""
        answers = self._postprocess(self.samples.context, self._as_declared(outputs))
        if isinstance(answers, tuple) and len(answers) == 3 and not isinstance(answers[0], str | bytes):
            answers = list(map(Detections, zip(*answers, strict=False)))
        if isinstance(answers, list | tuple | np.ndarray) and len(answers) == len(indices):
            return answers  # type: ignore[return-value]
        if "postprocess" not in self.samples.hooks.hooks:
            raise Failure('the outputs have no row for each sample; give the manifest a "postprocess" hook')
        found = f"a {type(answers).__name__}"
        if isinstance(answers, list | tuple | np.ndarray):
            found += f" of {len(answers)}"
        advice = (
            f"must return a list with one JSON string for each of {len(indices)} samples, "
            f"or a tuple (probabilities, classes, boxes), not {found}"
        )
        raise self.samples.hooks.complaint("postprocess", advice)

    def _as_declared(self, outputs: list[Any]) -> list[Any]:
        """In the manifest's types, unless that changes a value: published ones call their logits int64."""
        outputs = list(outputs)
        for place, wanted in list(self._declared.items()):
            array = outputs[place] if place < len(outputs) else None
            if not isinstance(array, np.ndarray) or array.dtype == wanted:
                continue
            if (converted := _exactly(array, wanted)) is not None:
                outputs[place] = converted
            else:
                del self._declared[place]
                self.warnings.append(
                    f'output {place} stays {array.dtype}: its "element_type", {wanted}, would change its values'
                )
        return outputs

    def answer(self, indices: Sequence[int]) -> Sequence[Any]:
        return self.postprocess(self.predict(self.samples.batch(indices)), indices)

    def traced_answer(self, indices: Sequence[int]) -> Sequence[Any]:
        recorder, inputs = self.samples.recorder, self.samples.batch(indices)
        with recorder.call("predict", batch=len(indices)):
            outputs = self.predict(inputs)
        with recorder.span("postprocess", MODEL, batch=len(indices)):
            return self.postprocess(outputs, indices)

    def decode(self, index: int, answer: Any) -> Any:
        """An answer as Python values or arrays. Detections become MLPerf's rows: index, box, score and class."""
        try:
            if isinstance(answer, Detections):
                found = zip(*map(_parsed, answer), strict=True)
                return [[index, *box, score, label] for score, label, box in found]
            return _parsed(answer)
        except (TypeError, ValueError) as error:
            advice = f"must return JSON strings, or (probabilities, classes, boxes), not {answer!r:.60}"
            raise self.samples.hooks.complaint("postprocess", advice) from error


class Detections(tuple[Any, ...]):
    """One sample's probabilities, classes and boxes."""


def _parsed(answer: Any) -> Any:
    return json.loads(answer) if isinstance(answer, str | bytes) else answer


def _rows(context: Any, outputs: list[Any]) -> list[Any]:
    """In place of a `postprocess` hook: for each sample, a list with its row of every output."""
    return [list(rows) for rows in zip(*outputs, strict=False)]


def _exactly(array: np.ndarray, wanted: np.dtype) -> np.ndarray | None:
    if array.dtype.kind not in "biuf":
        return None
    with np.errstate(all="ignore"):
        converted = array.astype(wanted)
    return converted if np.array_equal(converted, array) else None


def _typed(value: Any, wanted: str) -> np.ndarray:
    """A copy in the type that the model takes, unless that would turn it into other numbers."""
    array = np.asarray(value)
    if array.dtype.kind in "USO":
        if not all(isinstance(item, str | bytes) for item in array.flat):
            raise TypeError(f"it is {value!r:.60}")
        # Python's strings, because a runtime takes far longer to read NumPy's padded ones.
        texts = [item.decode() if isinstance(item, bytes) else str(item) for item in array.flat]
        return np.array(texts, dtype=object).reshape(array.shape)
    if wanted not in _NUMBER_TYPES:
        return array.copy()
    converted = array.astype(wanted, order="C")
    return converted if converted.dtype.kind == "f" or np.array_equal(converted, array) else array.copy()
