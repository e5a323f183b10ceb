"""Compiling and calling with IREE. Every port carries the text of these functions, so they import for themselves."""

import functools
import os
from typing import Any

import numpy as np

FLAGS = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    "--iree-opt-level=O2",
    "--iree-input-demote-f64-to-f32=false",  # NumPy's precision
    "--iree-llvmcpu-link-embedded=false",  # float64's exp, sin and so on are in the system's libm.
]


def _device() -> Any:
    import iree.runtime

    return iree.runtime.get_device("local-task")


def _to_device(array: Any) -> Any:
    import iree.runtime

    if isinstance(array, iree.runtime.DeviceArray):
        return array
    return iree.runtime.asdevicearray(_device(), np.asarray(array, order="C"), implicit_host_transfer=True)


def _built(stablehlo: str) -> Any:
    """The compiled function. It is kept in $IREE_CACHE_DIR, if that is set."""
    import hashlib
    from pathlib import Path

    import iree.compiler
    import iree.runtime

    folder = os.environ.get("IREE_CACHE_DIR")
    kept = Path(folder or "", hashlib.sha256(f"{FLAGS}{stablehlo}".encode()).hexdigest() + ".vmfb")
    if folder and kept.exists():
        binary = kept.read_bytes()
    else:
        binary = iree.compiler.compile_str(stablehlo, input_type="stablehlo", extra_args=FLAGS)
        if folder:
            kept.write_bytes(binary)
    context = iree.runtime.SystemContext(config=iree.runtime.Config(device=_device()))
    module = iree.runtime.VmModule.copy_buffer(context.instance, binary)
    context.add_vm_module(module)
    return context.modules[module.name].main


def _iree(function: Any, static: Any = ()) -> Any:
    """As `jax.jit`: `function` is compiled for each set of shapes, and of values of the `static` parameters."""
    import inspect

    import jax

    signature, built = inspect.signature(function), {}
    fixed = {static} if isinstance(static, str) else set(static)

    @functools.wraps(function)
    def call(*args: Any, **named: Any) -> Any:
        given = signature.bind(*args, **named).arguments
        arrays = {name: _to_device(one) for name, one in given.items() if name not in fixed}
        types = {name: (tuple(one.shape), one.dtype) for name, one in arrays.items()}
        if (key := tuple((given | types).values())) not in built:
            abstract = given | {name: jax.ShapeDtypeStruct(*own) for name, own in types.items()}
            traced = jax.jit(function, static_argnames=static, keep_unused=True).lower(*abstract.values())
            built[key] = _built(traced.as_text())
        found = built[key](*arrays.values())
        results = found if isinstance(found, tuple) else (found,)
        results = tuple(one if one is None or one.shape else one.to_host()[()] for one in results)
        return results if isinstance(found, tuple) else results[0]

    return call
