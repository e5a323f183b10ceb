"""What each variant does to a simplified SDFG."""

import contextlib
from collections.abc import Iterator
from typing import Any

import dace
from dace.libraries.linalg import Cholesky, Inv, Solve
from dace.sdfg import infer_types
from dace.transformation.auto import auto_optimize as auto
from dace.transformation.dataflow import MapCollapse
from dace.transformation.interstate import LoopToMap, StateFusion
from dace.transformation.pass_pipeline import Pipeline
from dace.transformation.passes import FullMapFusion

from npbench.errors import Unsupported
from npbench.frameworks.dace.toolchain import Toolchain
from npbench.frameworks.dace.tuned_files import TUNED
from npbench.records import DECORATOR


@contextlib.contextmanager
def ordered_writes() -> Iterator[None]:
    """Keep DaCe from fusing two states if the second writes what the first touches.

    Its own check misses some such hazards: after `a[1:] += 1`, it runs `a[0], a[-1] = a[-1], a[0]` as two
    assignments in turn.
    """
    allows = StateFusion.can_be_applied

    def guarded(fusion: StateFusion, *args: Any, **kwargs: Any) -> bool:
        first, second = fusion.first_state, fusion.second_state
        written = {node.data for node in second.data_nodes() if second.in_degree(node)}
        return written.isdisjoint(node.data for node in first.data_nodes()) and allows(
            fusion, *args, **kwargs
        )

    StateFusion.can_be_applied = guarded
    try:
        yield
    finally:
        StateFusion.can_be_applied = allows


def optimise(sdfg: dace.SDFG, recipe: str, tools: Toolchain) -> None:
    """Apply NPBench's `fusion`, `parallel` or `auto_opt`. Any other keeps the maps as written."""
    if recipe == DECORATOR:
        return
    device = dace.DeviceType.GPU if tools.gpu else dace.DeviceType.CPU
    # DaCe takes any libblas for OpenBLAS, even one that it cannot build against.
    libraries = [] if tools.blas else ["pure"]
    if not tools.blas and any(
        isinstance(node, Cholesky | Inv | Solve) for node, _ in sdfg.all_nodes_recursive()
    ):
        raise Unsupported(f"DaCe needs LAPACK for np.linalg; {tools.blas_fix}")
    if recipe == TUNED:
        for node, _ in sdfg.all_nodes_recursive():
            if libraries and isinstance(node, dace.nodes.LibraryNode):
                node.implementation = "pure"
        return
    if recipe == "auto_opt":
        auto.auto_optimize(sdfg, device, use_gpu_storage=tools.gpu, find_fast_library_fn=lambda _: libraries)
    else:
        while recipe == "parallel" and sdfg.apply_transformations_repeated([LoopToMap, MapCollapse]):
            sdfg.simplify()
        if recipe in ("fusion", "parallel"):
            Pipeline([FullMapFusion(strict_dataflow=True)]).apply_pass(sdfg, {})
        if tools.gpu:
            auto.apply_gpu_storage(sdfg)
            sdfg.apply_gpu_transformations()
        auto.set_fast_implementations(sdfg, device, find_fast_library_fn=lambda _: libraries)
        infer_types.infer_connector_types(sdfg)
        infer_types.set_default_schedule_and_storage_types(sdfg, None)
        sdfg.expand_library_nodes()
        auto.make_transients_persistent(sdfg, device)
    if not tools.gpu:
        _keep_scalars_in_registers(sdfg)


def _keep_scalars_in_registers(sdfg: dace.SDFG) -> None:
    """A persistent scalar lives in the program's state, where the compiler must store it at every step."""
    for _, _, data in sdfg.arrays_recursive():
        if isinstance(data, dace.data.Scalar) and data.lifetime == dace.AllocationLifetime.Persistent:
            data.lifetime, data.storage = dace.AllocationLifetime.Scope, dace.StorageType.Register
