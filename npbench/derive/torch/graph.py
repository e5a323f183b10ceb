"""The `compile` variant: the eager port, traced into one graph, under `torch.compile`."""

import ast
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from npbench import cache
from npbench.derive.program import Program
from npbench.derive.torch import eager
from npbench.errors import Unsupported
from npbench.records import Kernel

#: The most operations that a graph may hold, ten views counting as one. Compiling takes longer with each.
MOST_OPERATIONS = 300


def derive(program: Program, arguments: Sequence[Any], device: str, folder: Path) -> Kernel:
    """Compile `program` for the shapes and scalars of `arguments`, with Inductor's cache in `folder`."""
    _refuse_loops(program)
    entry = program.functions[program.entry]
    if eager.has_nested_arrays(arguments):
        raise program.refusal(entry, "arrays inside a list or dict would become constants of the graph")
    places = [place for place, value in enumerate(arguments) if isinstance(value, np.ndarray)]
    if not places:
        raise program.refusal(entry, "without an array argument the result would be a constant of the graph")
    port = eager.derive(program, arguments, device)
    _import_inductor(folder)
    tensors = [torch.from_numpy(np.copy(arguments[place])).to(device) for place in places]
    graph, result = _trace(port, arguments, places, tensors)
    compiled = _compile(graph, tensors)
    if compiled is None:
        raise program.refusal(entry, "torch.compile made no graph, and would run the function uncompiled")
    # Inductor keeps the code itself; this entry tells a warm load from a cold one.
    layout = [(tensor.shape, tensor.stride(), tensor.dtype) for tensor in tensors]
    (
        cache.folder("torch-graphs", folder.name, device, torch.get_num_threads(), graph.code, layout)
        / "built"
    ).touch()

    def kernel(*inputs: Any) -> Any:
        outputs = iter(compiled(*[inputs[place] for place in places]))
        return eager.each_leaf(lambda leaf: next(outputs) if isinstance(leaf, torch.Tensor) else leaf, result)

    return kernel


def _refuse_loops(program: Program) -> None:
    """Tracing copies a loop's body for each pass, so only loops of a length fixed in the source may stay."""
    fixed = {"range", "enumerate", "zip", "reversed", "len", *program.constants}

    def is_fixed(node: ast.expr) -> bool:
        if isinstance(node, ast.Tuple | ast.List):
            return not any(isinstance(item, ast.Starred) for item in node.elts)
        if isinstance(node, ast.Call):
            return all(map(is_fixed, [node.func, *node.args]))
        return all(name.id in fixed for name in ast.walk(node) if isinstance(name, ast.Name))

    for node in ast.walk(program.tree()):
        if isinstance(node, ast.While):
            raise program.refusal(node, "a `while` loop would unroll or break the graph")
        if isinstance(node, ast.For | ast.comprehension) and not is_fixed(node.iter):
            raise program.refusal(
                node.iter, "torch.compile would unroll this loop, which grows with the input"
            )


def _import_inductor(folder: Path) -> None:
    """On import, Inductor places its precompiled headers in the temporary folder, whatever its cache is."""
    usual, tempfile.tempdir = tempfile.tempdir, str(folder)
    try:
        import torch._inductor.codecache
    finally:
        tempfile.tempdir = usual
    # A pool of compiling processes would still be starting up while the samples are taken.
    torch._inductor.config.compile_threads = 1


def _trace(
    port: Kernel, arguments: Sequence[Any], places: list[int], tensors: list[torch.Tensor]
) -> tuple[torch.fx.GraphModule, Any]:
    """Run `port` on tensors without data. The graph returns the tensors among the leaves of its result."""
    from torch.fx.experimental.proxy_tensor import make_fx

    results = []

    def traced(*fakes: torch.Tensor) -> list[torch.Tensor]:
        given = dict(zip(places, fakes, strict=True))
        with _Watch():
            results.append(port(*(given.get(place, value) for place, value in enumerate(arguments))))
        return [leaf for leaf in eager.leaves(results) if isinstance(leaf, torch.Tensor)]

    return make_fx(traced, tracing_mode="fake", _allow_non_fake_inputs=True)(*tensors), results[0]


class _Watch(TorchDispatchMode):
    """Stops a trace at the line that would break the graph or make it too long."""

    def __init__(self) -> None:
        super().__init__()
        self.operations = 0.0

    def __torch_dispatch__(self, operator: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        self.operations += 0.1 if operator.is_view else 1
        if self.operations > MOST_OPERATIONS:
            raise Unsupported(
                f"the graph grows beyond {MOST_OPERATIONS} operations here, too many to compile"
            )
        result = operator(*args, **(kwargs or {}))
        for leaf in eager.leaves(result):
            numbers = leaf.shape if isinstance(leaf, torch.Tensor) else [leaf]
            if any(isinstance(number, torch.SymInt | torch.SymFloat | torch.SymBool) for number in numbers):
                raise Unsupported(
                    "the graph would break here, where an array's values decide a shape or a number"
                )
        return result


def _compile(graph: torch.fx.GraphModule, tensors: list[torch.Tensor]) -> Kernel | None:
    """The graph, compiled by a first call; None if `torch.compile` passed nothing on to Inductor."""
    received = []

    def backend(module: torch.fx.GraphModule, inputs: list[torch.Tensor]) -> Kernel:
        received.append(module)
        return torch._inductor.compile(module, inputs)

    compiled = torch.compile(graph.forward, backend=backend, fullgraph=True, dynamic=False)
    compiled(*tensors)
    return compiled if received else None
