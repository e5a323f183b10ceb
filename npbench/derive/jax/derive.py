"""The variant `jit`: the reference, traced once and compiled as a whole."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from npbench.derive.jax import analysis
from npbench.derive.jax.containers import Stack
from npbench.derive.jax.interpreter import Interpreter
from npbench.derive.jax.memory import TRACE, Array, Layout, Trace
from npbench.derive.jax.padding import packed
from npbench.derive.jax.paths import Unknown
from npbench.derive.jax.values import NUMBERS, Refusal, Value, constant
from npbench.derive.program import Program
from npbench.errors import Unsupported

_FLOATS = (float, complex, np.inexact)


def derive(program: Program, arguments: dict[str, Any], outputs: Sequence[str]) -> Callable[..., Any]:
    """Compile `program` for the sizes of `arguments`. The port returns its results, then the arrays `outputs`."""
    analysis.simplify(program)
    try:
        return _Port(program, arguments, outputs, (np.ndarray, *_FLOATS)).compile()
    except Unsupported:
        if not any(isinstance(argument, _FLOATS) for argument in arguments.values()):
            raise
    # A size may depend on a float, as in `int(t_end / dt)`.
    return _Port(program, arguments, outputs, (np.ndarray,)).compile()


@jax.tree_util.register_pytree_node_class
class _Padded:
    """A result that still has to be cut to its length."""

    def __init__(self, data: Any, lengths: Any) -> None:
        self.data, self.lengths = data, lengths

    def tree_flatten(self) -> tuple[tuple[Any, Any], None]:
        return (self.data, self.lengths), None

    @classmethod
    def tree_unflatten(cls, _: None, parts: Any) -> "_Padded":
        return cls(*parts)


class _Port:
    """Arguments of the `traced` types are inputs of the compiled code. It is specialised to the others."""

    def __init__(
        self, program: Program, arguments: dict[str, Any], outputs: Sequence[str], traced: tuple[type, ...]
    ) -> None:
        self.program, self.arguments, self.outputs = program, arguments, outputs
        self.inputs = [name for name, argument in arguments.items() if isinstance(argument, traced)]
        self.faults: list[tuple[int, str]] = []
        self.padded = False
        # Arrays among the constants and inside containers are inputs too, or XLA would precompute with them.
        fixed = {name: argument for name, argument in arguments.items() if name not in self.inputs}
        self.leaves, self.tree = jax.tree.flatten((program.constants, fixed))
        self.tables = {
            n: jnp.array(leaf) for n, leaf in enumerate(self.leaves) if isinstance(leaf, np.ndarray)
        }

    def compile(self) -> Callable[..., Any]:
        names = list(self.arguments)
        donated = [1 + self.inputs.index(name) for name in self.outputs]
        function = jax.jit(self._trace, donate_argnums=donated)
        function.lower(self.tables, *(self.arguments[name] for name in self.inputs)).compile()
        places = [names.index(name) for name in self.inputs]
        fixed = [
            (n, name)
            for n, name in enumerate(names)
            if isinstance(self.arguments[name], NUMBERS) and n not in places
        ]

        def kernel(*args: Any) -> Any:
            for n, name in fixed:
                if args[n] != self.arguments[name] and args[n] is not self.arguments[name]:
                    raise ValueError(f"this port was compiled for {name}={self.arguments[name]}")
            results, fault = function(self.tables, *[args[n] for n in places])
            if fault is not None and (number := int(fault)):
                raise self.program.refusal(*self.faults[number - 1])
            return tuple(map(_cut, results)) if self.padded else results

        vars(kernel)["traced"] = self.inputs  # These may be given on the device.
        return kernel

    def _trace(self, tables: dict[int, jax.Array], *inputs: Any) -> tuple[tuple[Any, ...], jax.Array | None]:
        trace = Trace(self.faults)
        token = TRACE.set(trace)
        try:
            leaves = [_table(tables[n]) if n in tables else leaf for n, leaf in enumerate(self.leaves)]
            constants, values = self.tree.unflatten(leaves)
            values |= {
                n: _input(self.arguments[n], data) for n, data in zip(self.inputs, inputs, strict=True)
            }
            trace.outputs = {values[name].buffer for name in self.outputs}
            for buffer in trace.buffers.values():
                buffer.unchanging = buffer not in trace.outputs
            interpreter = Interpreter(self.program, constants)
            definition = self.program.functions[self.program.entry]
            named = {arg.arg: values[arg.arg] for arg in definition.args.kwonlyargs if arg.arg in values}
            positional = [values[name] for name in self.arguments if name not in named]
            returned = interpreter.call(interpreter.globals.variables[self.program.entry], positional, named)
            results = () if returned is None else returned if isinstance(returned, tuple) else (returned,)
            exported = tuple(map(self._export, (*results, *(values[name] for name in self.outputs))))
            return exported, trace.fault if self.faults else None
        except Refusal as refusal:
            raise self.program.refusal(
                self.program.functions[self.program.entry].body[-1], str(refusal)
            ) from refusal
        finally:
            TRACE.reset(token)

    def _export(self, thing: Any) -> Any:
        if isinstance(thing, Unknown):
            raise Refusal(thing.cause)
        if isinstance(thing, tuple | list):
            return (tuple if isinstance(thing, tuple) else list)(map(self._export, thing))
        if isinstance(thing, dict):
            return {key: self._export(item) for key, item in thing.items()}
        if isinstance(thing, NUMBERS):
            return constant(thing).data
        if isinstance(thing, Stack):
            raise Refusal("a list from a long loop is returned; make it an array")
        if thing is None:
            return None
        if not isinstance(thing, Array | Value):
            raise Refusal(f"a {type(thing).__name__} cannot be returned from compiled code")
        value = thing.read() if isinstance(thing, Array) else thing
        if not value.padded:
            return value.data
        self.padded = True
        for axis in range(value.ndim):
            value = packed(value, axis)
        return _Padded(value.data, [extent and extent.count.data for extent in value.extents])


def _input(example: Any, data: Any) -> Array | Value:
    value = Value(jnp.asarray(data, np.result_type(example)), weak=type(example) in (float, complex))
    # A copy of an array in another order keeps that order, and then `reshape` copies.
    if isinstance(example, np.ndarray):
        return Array.new(value, Layout.CONTIGUOUS if example.flags.c_contiguous else Layout.UNKNOWN)
    return value


def _table(data: jax.Array) -> Array:
    array = Array.new(Value(data))
    array.buffer.constant = True
    return array


def _cut(result: Any) -> Any:
    def cut(leaf: Any) -> Any:
        if not isinstance(leaf, _Padded):
            return leaf
        return leaf.data[tuple(slice(None if length is None else int(length)) for length in leaf.lengths)]

    return jax.tree.map(cut, result, is_leaf=lambda leaf: isinstance(leaf, _Padded))
