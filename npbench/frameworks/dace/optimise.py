"""What each variant does to a simplified SDFG."""

import dace
from dace.sdfg import infer_types
from dace.transformation.auto import auto_optimize as auto
from dace.transformation.dataflow import MapCollapse
from dace.transformation.interstate import LoopToMap
from dace.transformation.passes import FullMapFusion

from npbench.frameworks.dace.toolchain import Toolchain


def optimise(sdfg: dace.SDFG, recipe: str, tools: Toolchain) -> None:
    """Apply `fusion`, `parallel` or `auto_opt`; any other recipe keeps the maps as they are written."""
    device = dace.DeviceType.GPU if tools.gpu else dace.DeviceType.CPU
    libraries = [] if tools.gpu else [tools.blas or "pure"]
    if recipe == "auto_opt":
        auto.auto_optimize(sdfg, device, use_gpu_storage=tools.gpu, find_fast_library_fn=lambda _: libraries)
        return
    if recipe == "parallel":
        while sdfg.apply_transformations_repeated([LoopToMap, MapCollapse], validate=False):
            sdfg.simplify()
    if recipe in ("fusion", "parallel"):
        dace.transformation.pass_pipeline.Pipeline([FullMapFusion()]).apply_pass(sdfg, {})
    if tools.gpu:
        auto.apply_gpu_storage(sdfg)
        sdfg.apply_gpu_transformations()
    auto.set_fast_implementations(sdfg, device, find_fast_library_fn=lambda _: libraries)
    infer_types.infer_connector_types(sdfg)
    infer_types.set_default_schedule_and_storage_types(sdfg, None)
    sdfg.expand_library_nodes()
    auto.make_transients_persistent(sdfg, device)
