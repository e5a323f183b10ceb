"""What each variant does to a simplified SDFG."""

import contextlib
import math
from collections.abc import Iterator
from typing import Any

import dace
from dace.libraries.linalg import Cholesky, Inv, Solve
from dace.sdfg import infer_types, nodes
from dace.sdfg.state import LoopRegion
from dace.transformation.auto import auto_optimize as auto
from dace.transformation.dataflow import MapCollapse
from dace.transformation.interstate import LoopToMap, StateFusion
from dace.transformation.pass_pipeline import Pipeline
from dace.transformation.passes import FullMapFusion
from dace.transformation.passes.analysis import loop_analysis

from npbench.derive.dace.writer import INDEPENDENT
from npbench.errors import Unsupported
from npbench.frameworks.dace.toolchain import Toolchain
from npbench.records import DECORATOR

# Roughly the operations that one core gets through while a team of threads starts and shares out its data.
_WORTH_THREADS = 40_000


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
    """Apply NPBench's `fusion`, `parallel` or `auto_opt`, or `derived`. Any other keeps the maps as written."""
    if recipe == DECORATOR:
        return
    device = dace.DeviceType.GPU if tools.gpu else dace.DeviceType.CPU
    # DaCe takes any libblas for OpenBLAS, even one that it cannot build against.
    libraries = [] if tools.blas else ["pure"]
    if not tools.blas and any(
        isinstance(node, Cholesky | Inv | Solve) for node, _ in sdfg.all_nodes_recursive()
    ):
        raise Unsupported(f"DaCe needs LAPACK for np.linalg; {tools.blas_fix}")
    if recipe == "auto_opt":
        auto.auto_optimize(sdfg, device, use_gpu_storage=tools.gpu, find_fast_library_fn=lambda _: libraries)
    else:
        if recipe == "derived":
            _parallelise_marked_loops(sdfg, tools.gpu)
        while recipe == "parallel" and sdfg.apply_transformations_repeated([LoopToMap, MapCollapse]):
            sdfg.simplify()
        if recipe in ("derived", "fusion", "parallel"):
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
        if recipe == "derived":
            _run_small_maps_in_order(sdfg)


def _parallelise_marked_loops(sdfg: dace.SDFG, gpu: bool) -> None:
    """Turn into maps the outermost of the loops that the translation found independent.

    `auto_optimize` tries every loop, and takes some for independent that are not (`a[t:t + 3] += 1`). It also
    swaps loops with maps across dependences.
    """
    extent = max((_known(size, 1) for data in sdfg.arrays.values() for size in data.shape), default=1)
    least_work = 0 if gpu else _WORTH_THREADS
    changed = False
    for loop in list(sdfg.all_control_flow_regions(parent_first=True)):
        if isinstance(loop, LoopRegion) and loop.sdfg is sdfg and loop.loop_variable.startswith(INDEPENDENT):
            # A bound that was computed on the device would reach the host's launch as a pointer.
            if gpu and not sdfg.arrays.keys().isdisjoint(loop.loop_condition.get_free_symbols()):
                continue
            work = sum(_state_work(state, extent) for state in loop.states())
            if work >= least_work * _repeats(loop.parent_graph, extent) and LoopToMap.can_be_applied_to(
                sdfg, loop=loop
            ):
                LoopToMap.apply_to(sdfg, loop=loop, verify=False, save=False)
                changed = True
    if changed:
        sdfg.simplify()
        sdfg.apply_transformations_repeated(MapCollapse, validate=False)


def _keep_scalars_in_registers(sdfg: dace.SDFG) -> None:
    """A persistent scalar lives in the program's state, where the compiler must store it at every step."""
    for _, _, data in sdfg.arrays_recursive():
        if isinstance(data, dace.data.Scalar) and data.lifetime == dace.AllocationLifetime.Persistent:
            data.lifetime, data.storage = dace.AllocationLifetime.Scope, dace.StorageType.Register


def _run_small_maps_in_order(sdfg: dace.SDFG) -> None:
    """DaCe starts threads for every outermost map, which for a short one inside a loop costs more than it does."""
    for node, state in sdfg.all_nodes_recursive():
        if isinstance(node, nodes.MapEntry) and node.schedule == dace.ScheduleType.CPU_Multicore:
            touched = [edge.data.data for edge in state.out_edges(state.exit_node(node)) if edge.data.data]
            extents = [_known(size, 1) for name in touched for size in state.sdfg.arrays[name].shape]
            if _work(node, state, max(extents, default=1)) < _WORTH_THREADS:
                node.schedule = dace.ScheduleType.Sequential


def _work(node: Any, state: dace.SDFGState, unknown: int) -> int:
    """An estimate of the operations under `node`; a size that varies counts as `unknown`."""
    if isinstance(node, nodes.Tasklet):
        code = node.code.as_string
        return 1 + len(node.in_connectors) // 2 + 2 * code.count("/") + 10 * code.count("math.")
    if isinstance(node, nodes.MapEntry):
        body = sum(_work(child, state, unknown) for child in state.scope_children()[node])
        return body * math.prod(_known(size, unknown) for size in node.map.range.size())
    if isinstance(node, nodes.NestedSDFG):
        return sum(_state_work(inner, unknown) for inner in node.sdfg.states())
    return 0


def _state_work(state: dace.SDFGState, unknown: int) -> int:
    return _repeats(state, unknown) * sum(
        _work(node, state, unknown) for node in state.scope_children()[None]
    )


def _repeats(block: Any, unknown: int) -> int:
    if isinstance(block, dace.SDFG):
        return 1
    end = loop_analysis.get_loop_end(block) if isinstance(block, LoopRegion) else 0
    return (unknown if end is None else _known(end + 1, unknown)) * _repeats(block.parent_graph, unknown)


def _known(size: Any, otherwise: int) -> int:
    return otherwise if dace.symbolic.issymbolic(size) else int(size)
