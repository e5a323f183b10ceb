"""TensorFlow on the one device that the descriptor's `arch` names."""

import functools
import importlib.metadata
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from npbench.errors import Unavailable, Unsupported, one_line
from npbench.frameworks.base import Framework
from npbench.frameworks.packages import require
from npbench.records import Kernel, Variant
from npbench.suites.benchmark import Benchmark

# How TensorFlow says that an operation does not take a dtype, as it traces and as it compiles.
_NO_KERNEL = ("not in list of allowed values", "unsupported operations", "No registered")


class TensorflowFramework(Framework):
    """Immutable tensors, and functions that XLA compiles on their first call."""

    derived_variants = ("xla",)

    def __init__(self, fname: str) -> None:
        super().__init__(fname)
        self.asynchronous = self.info["arch"] == "gpu"

    def prepare(self) -> None:
        _ = self._tf

    @functools.cached_property
    def _tf(self) -> Any:
        gpu = self.asynchronous
        install = f"pip install '.[{'tensorflow-gpu' if gpu else 'tensorflow'}]' in the clone"
        os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
        # It would take all of a GPU's memory, and `npbench check` runs several workers at once.
        os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
        tf = require("tensorflow", install)
        devices = tf.config.list_physical_devices("GPU")[:1] if gpu else []
        if gpu and not devices:
            raise Unavailable(f"TensorFlow finds no CUDA device; {install}")
        tf.config.set_visible_devices(devices, "GPU")
        tf.config.threading.set_intra_op_parallelism_threads(self.threads)
        tf.config.threading.set_inter_op_parallelism_threads(self.threads)
        tf.config.experimental.enable_tensor_float_32_execution(False)
        return tf

    def version(self) -> str:
        names = importlib.metadata.packages_distributions().get("tensorflow")  # It may be `tensorflow-cpu`.
        return importlib.metadata.version(names[0]) if names else "unknown"

    def settings(self) -> dict[str, Any]:
        config = self._tf.config
        details = [config.experimental.get_device_details(one) for one in config.get_visible_devices("GPU")]
        return {
            "device": details[0].get("device_name", "gpu") if details else "cpu",
            "tf32": config.experimental.tensor_float_32_execution_enabled(),
            "threads": config.threading.get_intra_op_parallelism_threads(),
        } | {name.lower(): os.environ[name] for name in ("XLA_FLAGS", "TF_XLA_FLAGS") if name in os.environ}

    def copy_func(self) -> Callable[[Any], Any]:
        tf = self._tf

        def copy(array: Any) -> Any:
            if not isinstance(array, np.ndarray):  # a sparse matrix, in some suites
                return array.copy()
            # A constant may share the host's memory, and `identity` moves it to the device.
            return tf.identity(tf.constant(np.array(array, order="C")))

        return copy

    def copy_back_func(self) -> Callable[[Any], Any]:
        return lambda value: value.numpy() if self._tf.is_tensor(value) else value

    def synchronize(self, *values: Any) -> None:
        self._tf.test.experimental.sync_devices()

    def immutable(self) -> bool:
        return True

    def fixed_at_load(self) -> tuple[type, ...]:
        return (int, str, tuple)  # It compiles again for each value.

    def load(self, bench: Benchmark, variant: Variant, data: dict[str, Any]) -> Kernel:
        kernel = super().load(bench, variant, data)
        try:  # Only a call compiles.
            bench.call(kernel, bench.copies(data, self.copy_func()))
        except (TypeError, ValueError, self._tf.errors.OpError) as error:
            if variant.origin == "derived" and "this port assumes" in str(error):  # Only a run could tell.
                raise Unsupported(str(error)) from error
            if variant.origin == "derived" and any(sign in str(error) for sign in _NO_KERNEL):
                raise Unsupported(f"XLA cannot compile this: {one_line(error)}") from error
            raise
        return kernel

    def port_text(self, bench: Benchmark, name: str, data: dict[str, Any]) -> str:
        from npbench.derive.printers.tensorflow.port import port  # Late: a trial only loads the file.
        from npbench.derive.reader.entry import read_benchmark

        return port(functools.partial(read_benchmark, bench, data))
