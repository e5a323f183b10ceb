"""Expressions in `jax.numpy`, with NumPy's dtypes. What is static stays plain Python."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.lowerings.values import nodes as v
from npbench.derive.printers.jax import library
from npbench.derive.printers.jax import nodes as x
from npbench.derive.printers.jax.support import NEEDS, SUPPORT
from npbench.derive.printers.python import UNARY, Code, call, infix, within
from npbench.derive.printers.traced import TracedPrinter, may_repeat

_KINDS = {"b": 0, "i": 1, "u": 1, "f": 2, "c": 3}
_DEFAULTS = (build.INT, build.FLOAT, build.COMPLEX)
_SPECIAL = {"erf": "erf", "erfc": "erfc", "gamma": "gamma", "lgamma": "gammaln"}
_COMBINING = {
    "add": "add",
    "subtract": "subtract",
    "multiply": "multiply",
    "minimum": "min",
    "maximum": "max",
}


class Expressions(TracedPrinter):
    module = "jnp"
    helpers = SUPPORT
    #: Whether a block in a static place is written with `.at`, which is a scatter to the compiler.
    scatters_blocks = True

    def helper(self, name: str, *args: str) -> str:
        self.support |= {other: self.helpers[other] for other in NEEDS.get(name, ())}
        return super().helper(name, *args)

    def atom(self, expr: n.Expr) -> str:
        """A number may be Python's, which has no methods or subscripts."""
        return super().atom(expr) if expr.ndim else call("jnp.asarray", self(expr))

    # Dtypes

    def cast(self, value: n.Expr, to: n.Type) -> str:
        if value.dtype == to.dtype and not value.ndim:
            return self(value)
        if value.dtype.kind == "c" and to.dtype.kind in "iuf":
            return self.typed(build.ufunc("real", value), to.dtype)
        if (
            value.dtype.kind == "f"
            and to.dtype.kind in "iu"
            and to.dtype.name not in ("int32", "int64", "uint64")
        ):
            value = build.cast(value, build.INT)  # NumPy wraps around, where XLA would stop at the limits.
        if value.ndim:
            return call(f"{self.atom(value)}.astype", self.dtype(to.dtype))
        return call(self.dtype(to.dtype), self(value))

    def typed(self, value: n.Expr, dtype: np.dtype[Any]) -> str:
        return self(value if value.dtype == dtype else build.cast(value, dtype))

    def promoted(self, args: Sequence[n.Expr], dtype: np.dtype[Any]) -> list[str]:
        """Operands, converted where JAX might not take them to `dtype` itself.

        JAX may hold any traced value of 64 bits as a Python number or not, so neither is relied on.
        """
        args = [*map(_exact, args)]
        if dtype == build.FLOAT and all(arg.dtype == build.INT for arg in args):
            return [*map(self, args)]
        texts = [self(arg) if _follows(arg, dtype) else self.typed(arg, dtype) for arg in args]
        if all(_follows(arg, dtype) and arg.dtype != dtype for arg in args):
            first = next((position for position, arg in enumerate(args) if not v.is_static(arg)), 0)
            texts[first] = self.typed(args[first], dtype)
        return texts

    # Elements

    def print_Map(self, node: n.Map) -> str:
        op, args = node.op, node.args
        if op == "astype":
            return self.cast(args[0], node.type)
        if op == "where":
            return call("jnp.where", self(args[0]), *self.promoted(args[1:], node.dtype))
        if op == "power" and isinstance(args[1], n.Const) and node.dtype.kind in "fc" and not args[1].name:
            if args[1].value == 0.5:
                return call("jnp.sqrt", *self.promoted(args[:1], node.dtype))
            if args[1].dtype.kind != "c" and args[1].value in range(-64, 65):
                return infix("**", self.typed(args[0], node.dtype), self.number(int(args[1].value)))
        if len(set(node.dtypes)) > 1:
            return self.operation(node, [*map(self.typed, args, node.dtypes)])
        return self.operation(node, self.promoted(args, node.dtypes[0]))

    def operation(self, node: n.Map, args: list[str]) -> str:
        op, whole = node.op, all(arg.dtype.kind in "biu" for arg in node.args)
        if op in ("min", "max"):
            return call(f"jnp.{op}imum", *args) if whole else self.helper(f"_{op}", *args)
        if op == "floor_divide" and whole and not (node.type.weak or v.is_static(node.args[1])):
            return self.helper("_floor_divide", *args)
        if op == "power" and whole and not (node.type.weak or v.is_static(node.args[1])):
            return self.helper("_power", *args)
        if op == "divide" and whole and self.rounds:
            return self.helper("_divide", *args)
        if op == "logical_not" and node.args[0].dtype == build.BOOL and _is_array(node.args[0]):
            return Code.at(UNARY, f"~{within(UNARY, args[0])}")
        if op in _SPECIAL:
            return call(f"special.{_SPECIAL[op]}", *args)
        strong = tuple(build.retyped(arg, weak=False) for arg in node.args)
        return super().operation(build.retyped(dataclasses.replace(node, args=strong), weak=False), args)

    def print_Choose(self, node: n.Choose) -> str:
        if v.is_static(node.test):
            return super().print_Choose(node)
        if node.no == build.const(False):
            return infix("&", self(node.test), self(node.yes))
        if node.yes == build.const(True):
            return infix("|", self(node.test), self(node.no))
        return call("jnp.where", self(node.test), *self.promoted((node.yes, node.no), node.dtype))

    # Arrays

    def item(self, item: n.Item) -> str:
        if isinstance(item, v.Window):
            assert item.start is not None and item.length is not None
            return call("jax.ds", self(item.start), self(item.length))
        return super().item(item)

    def print_Positions(self, node: v.Positions) -> str:
        mask = self(node.mask)
        return call("jnp.flatnonzero", mask, size=f"{self.atom(node.mask)}.size")

    def print_Update(self, node: v.Update) -> str:
        part, value, method = node.part, node.value, "set"
        if node.combine:
            if node.combine not in _COMBINING:
                raise self.place.refusal(f"JAX has no np.{node.combine}.at; write it as a loop")
            method = _COMBINING[node.combine]
        elif isinstance(part, n.Gather):
            if value.ndim >= part.ndim - part.axis - max(
                index.ndim for index in part.indices
            ) + 1 and may_repeat(part):
                plain = len(part.indices) == 1 and not part.axis
                index = self.subscript(part) if plain else f"np.s_[{self.subscript(part)}]"
                return self.helper("_scatter", self(part.array), index, self(value))
        elif (
            isinstance(part, n.Index)
            and (v.moves(part) or not self.scatters_blocks)
            and all(getattr(one, "step", None) is None for one in part.items)
        ):
            index = self.subscript(part)
            plain = type(part.items[0]) is not n.Span and all(one == n.Span() for one in part.items[1:])
            return self.helper(
                "_set", self(part.array), index if plain else f"np.s_[{index}]", self(_exact(value))
            )
        elif (update := build.update_of(part, value)) and update[0] in ("add", "subtract", "multiply"):
            if part.dtype.kind != "b" and _exact(update[1]).dtype == part.dtype == value.dtype:
                method, value = update
        return call(f"{self.atom(part.array)}.at[{self.subscript(part)}].{method}", self(_exact(value)))

    def print_Reshape(self, node: n.Reshape) -> str:
        return super().print_Reshape(node) if node.ndim else f"{self.atom(node.array)}.reshape(())"

    def print_Allocate(self, node: n.Allocate) -> str:
        name, fill = self.filling(node)
        like = self.shaped_like(node.lengths)
        if like is not None and like.dtype == node.dtype:
            return call(f"jnp.{name}_like", like.name, *fill)
        return super().print_Allocate(node)

    def print_Scan(self, node: n.Scan) -> str:
        if node.op in ("add", "multiply"):
            return super().print_Scan(node)
        if node.dtype == build.BOOL:
            return call(f"jnp.{node.op}.accumulate", self(node.array), axis=node.axis)
        return call(f"lax.cum{node.op[:3]}", self.typed(node.array, node.dtype), axis=node.axis)

    def print_Matmul(self, node: n.Matmul) -> str:
        return infix("@", self.typed(node.left, node.dtype), self.typed(node.right, node.dtype))

    def print_Helper(self, node: x.Helper) -> str:
        args = [self(arg) if isinstance(arg, n.Expr) else arg for arg in node.args]
        return self.helper(node.name, *args) if node.name in self.helpers else call(node.name, *args)

    def print_Table(self, node: x.Table) -> str:
        step = f"lambda {', '.join(node.counters)}: {self(node.value)}"
        ranges = (call("range", *map(self, ends[ends[0] == build.const(0) :])) for ends in node.ranges)
        return self.helper("_at_once", step, *ranges)

    def print_Counter(self, node: x.Counter) -> str:
        return node.name

    def print_Entry(self, node: x.Entry) -> str:
        return call(node.table.name, *map(self, node.counters))

    def print_Sort(self, node: n.Sort) -> str:
        return call(
            "jnp.argsort" if node.indices else "jnp.sort",
            self(node.array),
            axis=self.axes([node.axis], node.ndim),
        )

    def print_Library(self, node: n.Library) -> str:
        if node.name == "linspace":
            return self.helper(
                "_linspace", *(self(dict(node.arguments)[key]) for key in ("start", "stop", "num"))
            )
        if node.name.startswith("scipy.special"):
            return call(
                node.name.removeprefix("scipy."), *(self.typed(one, node.dtype) for one in _operands(node))
            )
        if node.name in library.COMPUTING:
            arrays = [one for one in _operands(node) if one.ndim]
            common = np.result_type(*(one.dtype for one in arrays))
            if common.kind != "c" and np.can_cast(common, node.dtype):
                common = np.zeros((), node.dtype).real.dtype if node.name.startswith("fft") else node.dtype
            node = walk.map_parts(node, lambda one: build.cast(one, common) if one.ndim else one)
        if node.name == "einsum":
            given = dict(node.arguments)
            return call("jnp.einsum", repr(given["subscripts"]), *map(self, given["operands"]))
        if node.name == "clip":
            node = dataclasses.replace(node, positional=3)
        if node.name in library.ONE_TRIANGLE:
            node = dataclasses.replace(node, arguments=(*node.arguments, ("symmetrize_input", False)))
        return super().print_Library(node).replace("jnp.scipy.", "jax.scipy.", 1)


def _operands(node: n.Library) -> list[n.Expr]:
    found: list[n.Expr] = []
    walk.map_parts(node, lambda one: found.append(one) or one)  # type: ignore[func-returns-value]
    return found


def _exact(arg: n.Expr) -> n.Expr:
    """JAX takes no Python integer that needs all 64 bits."""
    return (
        build.cast(arg, arg.dtype) if arg.type.weak and arg.dtype == np.uint64 and v.is_static(arg) else arg
    )


def _follows(arg: n.Expr, dtype: np.dtype[Any]) -> bool:
    """Whether JAX gives `dtype` for `arg` and any other operand that has that dtype."""
    own, wanted = _KINDS[arg.dtype.kind], _KINDS[dtype.kind]
    if arg.dtype == dtype or (arg.type.weak and v.is_static(arg) and own <= wanted):
        return True
    return own < wanted and (own < _KINDS["f"] or arg.dtype.itemsize * 2 == dtype.itemsize)


def _is_array(expr: n.Expr) -> bool:
    """Whether it is surely JAX's: a variable that is traced in general may hold a Python number."""
    return any(one.ndim for one in walk.find(expr, n.Expr))
