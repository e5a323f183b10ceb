"""A JAX port's control flow, its `jax.jit`, and the Python around that."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.lowerings.values import nodes as v
from npbench.derive.printers import host, port_file
from npbench.derive.printers.jax import nodes as x
from npbench.derive.printers.jax import ordering
from npbench.derive.printers.jax.expressions import Expressions
from npbench.derive.printers.jax.support import SUPPORT
from npbench.derive.printers.python import call, tuple_of
from npbench.derive.printers.traced import listed

_IMPORTS = {
    "jax": "import jax",
    "jnp": "import jax.numpy as jnp",
    "lax": "from jax import lax",
    "special": "from jax.scipy import special",
    "set_xla_metadata": "from jax.experimental.xla_metadata import set_xla_metadata",
    "jaxprs_in_params": "from jax.extend.core import jaxprs_in_params",
    "io_callback": "from jax.experimental import io_callback",
    "partial": "from functools import partial",
}
RESERVED = frozenset([*_IMPORTS, *SUPPORT])
_SETTINGS = """\
# NumPy's precision: 64-bit types, and no TF32 in a GPU's float32 products.
jax.config.update("jax_enable_x64", True)
jax.config.update("jax_default_matmul_precision", "highest")"""


class JaxPrinter(Expressions):
    title = "JAX"
    imports = port_file.IMPORTS | _IMPORTS
    reserved = RESERVED
    control = ("lax.fori_loop", "lax.while_loop", "lax.cond")

    # The file

    def preamble(self) -> list[str]:
        return [_SETTINGS, *[""] * bool(self.program.constants)]

    def constant(self, value: Any, text: str) -> str:
        if not isinstance(value, np.ndarray):
            return text
        return (
            f"j{text}" if text.startswith("np.array([") and text.count("(") == 1 else call("jnp.array", text)
        )

    def to_framework(self, text: str, param: n.Var) -> str:
        # What is donated must be a copy, since JAX may share NumPy's memory.
        return call("jnp.array" if text in self.interface.updates else "jnp.asarray", text)

    def to_numpy(self, text: str, value: n.Expr) -> str:
        if any(value is param for param in self.program.entry.params) and text.startswith("updated"):
            return text
        if value.ndim:
            return call("np.array", text)
        return f"{text}.item()" if value.type.weak else call(self.python.dtype(value.dtype), text)

    def on_host(self, text: str, param: n.Var, is_read: bool) -> str:
        return call("np.asarray", text) if is_read else text

    def decorators(self, function: n.Function) -> list[str]:
        if self.name_in_program(function) != self.compiled:
            return []
        inputs = dict(zip(self.interface.inputs, function.params, strict=True))
        declared = self.interface.updates[: len(self.interface.updates) - self.interface.undeclared]
        options = {
            "static_argnames": quoted([one.name for one in function.params if isinstance(one, v.Known)]),
            "donate_argnames": quoted([inputs[name].name for name in declared]),
        }
        if {inputs[name].name for name in declared} - walk.reads([function.body, function.results]):
            options["keep_unused"] = "True"  # Or else its memory could not take the result.
        return [f"@{call('partial', 'jax.jit', **options)}" if any(options.values()) else "@jax.jit"]

    def prepared(self, function: n.Function) -> n.Function:
        return ordering.pin_reads(function, self.names)

    # Statements

    def print_Call(self, node: n.Call) -> list[str]:
        if isinstance(node.call, n.Host):
            node = dataclasses.replace(node, call=self._with_static_shapes(node.call))
        elif isinstance(node.call, n.Library):  # The last result has the dtype that it is computed in.
            last = [one for one in node.targets if one.dtype.kind in "fc"] or node.targets
            node = dataclasses.replace(node, call=build.retyped(node.call, dtype=last[-1].dtype))
        return super().print_Call(node)

    def _with_static_shapes(self, node: n.Host) -> n.Host:
        """A length without a formula is assumed to be the example's."""
        if any(None in own and shape is None for own, shape in zip(node.lengths, node.shapes, strict=True)):
            raise self.place.refusal(
                f"the data decide the shape of what {node.name} gives, but shapes must be static here; "
                "call it outside the function"
            )
        lengths = tuple(
            tuple(one or build.const((shape or ())[axis]) for axis, one in enumerate(own))
            for own, shape in zip(node.lengths, node.shapes, strict=True)
        )
        return dataclasses.replace(node, lengths=lengths)

    def call_back(self, function: str, node: n.Host, targets: Sequence[n.Var]) -> str:
        shapes = [
            call("jax.ShapeDtypeStruct", tuple_of(map(self, filter(None, own))), self.dtype(target.dtype))
            for target, own in zip(targets, node.lengths, strict=True)
        ]
        results = shapes[0] if len(shapes) == 1 else tuple_of(shapes) if shapes else "None"
        args = [function, results, *map(self, host.operands(node))]
        return (
            call("io_callback", *args, ordered=True) if node.is_ordered else call("jax.pure_callback", *args)
        )

    print_Paired = print_Unrolled = print_FusedLoop = Expressions.print_Loop
    print_FusedRepeat = Expressions.print_Repeat

    def looped(self, node: n.Stmt, function: str, *args: str) -> str:
        if isinstance(node, x.FusedLoop | x.FusedRepeat):
            return self.helper("_fused", function, *args)
        return call(
            function,
            *args,
            unroll=isinstance(node, x.Unrolled) or (2 if isinstance(node, x.Paired) else None),
        )

    def print_Pin(self, node: ordering.Pin) -> list[str]:
        return [f"{listed(node.targets)} = {self.helper('_pinned', *map(self, node.values))}"]


def quoted(names: Sequence[str]) -> str | None:
    return (
        None if not names else f'"{names[0]}"' if len(names) == 1 else tuple_of(f'"{name}"' for name in names)
    )
