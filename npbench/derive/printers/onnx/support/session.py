# ruff: noqa: F821
# mypy: ignore-errors
"""Making a model of a function, and running it."""

import builtins
import re

import numpy as np
import onnxruntime as ort
from onnx import helper


class Compiled:
    """Runs the graph that `build` makes. Integers are built in, so each set of shapes and integers has its own."""

    def __init__(self, build):
        self.build, self.prepared = build, {}
        self.names = build.__code__.co_varnames[: build.__code__.co_argcount]

    def prepare(self, *arguments):
        """The model, its session, and which of its results are complex."""
        key = tuple(map(_signature, arguments))
        if key not in self.prepared:
            with _Graph() as main:
                values = list(map(_input, self.names, arguments))
                inputs = [x for x in values if isinstance(x, Tensor)]
                results = [tensor(x) for x in _listed(self.build(*values))]
                graph = main.finish(_parts(inputs), _parts(results or [True]))
            model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", _OPSET)], ir_version=8)
            # The optimiser's fusions keep scales and epsilons as float32, which would spoil float64 results.
            optimise = "float32" in main.dtypes and "float64" not in main.dtypes
            self.prepared[key] = model, open_session(model, optimise, ort.SessionOptions()), results
        return self.prepared[key]

    def __call__(self, *arguments):
        model, session, results = self.prepare(*arguments)
        inputs = [x for x in arguments if not isinstance(x, int | np.integer)]
        if _is_complex(*inputs):
            inputs = [part for x in inputs for part in ([x.real, x.imag] if _is_complex(x) else [x])]
        binding = session.io_binding()  # An old one would write into the last call's results.
        for info, x in zip(model.graph.input, inputs, strict=True):
            binding.bind_ortvalue_input(info.name, x if isinstance(x, ort.OrtValue) else to_device(x))
        for info in model.graph.output:
            binding.bind_output(info.name, DEVICE)
        session.run_with_iobinding(binding)
        binding.synchronize_outputs()
        outputs = binding.get_outputs()
        if _is_complex(*results):
            outputs = _regrouped(outputs, results, ComplexValue)
        return _unlisted(outputs) if results else None


class Checked(Compiled):
    """Raises the exception that a `fail_if` names."""

    def __call__(self, *arguments):
        try:
            return super().__call__(*arguments)
        except RuntimeError as error:
            if found := re.search(r"Name:'<(\w+): (.*)>Gather_", str(error), re.DOTALL):
                raise getattr(builtins, found[1])(found[2]) from None
            raise


class _Stage(Checked):
    """A part of a function. Its graph serves all lengths of the axes in `varying`, each with its input's name."""

    def __init__(self, build, varying=()):
        super().__init__(build)
        self.varying = varying

    def prepare(self, *arguments):
        return super().prepare(*(map(self._loosened, self.names, arguments) if self.varying else arguments))

    def _loosened(self, name, x):
        if _is_complex(x):
            return ComplexValue(self._loosened(name, x.real), self._loosened(name, x.imag))
        if not isinstance(x, ort.OrtValue):
            return x
        return _Loose(x, [None if (name, k) in self.varying else n for k, n in enumerate(x.shape())])


class _Loose(ort.OrtValue):
    """An input's type, with None for a length that the graph must not rely on."""

    def __init__(self, like, lengths):
        self.element_type, self.shape = like.element_type, lambda: lengths


def open_session(model, optimise, options):
    levels = ort.GraphOptimizationLevel
    options.graph_optimization_level = levels.ORT_ENABLE_ALL if optimise else levels.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.inter_op_num_threads = THREADS, 1
    options.log_severity_level = 4  # Errors arrive as exceptions, with the same text.
    provider = ("CUDAExecutionProvider", {"use_tf32": "0"}) if DEVICE == "cuda" else "CPUExecutionProvider"
    # Folding would do the work that needs no inputs now, and hold its results for good.
    settings = {"providers": [provider], "enable_fallback": 0, "disabled_optimizers": {"ConstantFolding"}}
    return ort.InferenceSession(model.SerializeToString(), options, **settings)


def to_device(array):
    if _is_complex(array):
        return ComplexValue(to_device(array.real), to_device(array.imag))
    return ort.OrtValue.ortvalue_from_numpy(np.asarray(array, order="C"), DEVICE, 0)


def _signature(x):
    if _is_complex(x):
        return _signature(x.real), "complex"
    if isinstance(x, ort.OrtValue):
        return x.element_type(), tuple(x.shape())
    return (type(x), x) if isinstance(x, int | np.integer) else (_element_type(type(x)), ())


def _input(name, x):
    if _is_complex(x):
        return Complex(_input(f"{name}.real", x.real), _input(f"{name}.imag", x.imag))
    if isinstance(x, int | np.integer):
        return x
    element_type, lengths = _signature(x)
    return Tensor(helper.tensor_dtype_to_np_dtype(element_type), lengths, name)


def _parts(values):
    if _is_complex(*values):
        values = [part for x in values for part in ([x.real, x.imag] if _is_complex(x) else [x])]
    return [tensor(x) for x in values]
