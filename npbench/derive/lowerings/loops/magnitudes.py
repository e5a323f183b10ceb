"""`abs(z) < c` for many complex numbers, as a comparison of squares, which needs no root and no call."""

import dataclasses
import math
from typing import Any

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.lowerings.loops.drafts import Axis
from npbench.derive.lowerings.loops.elements import operation
from npbench.derive.lowerings.loops.nests import Nests, is_innermost

# The square of a bound between these neither overflows nor underflows. Any other is first scaled.
_LEAST, _MOST = 1e-140, 1e150


def squared(nests: Nests) -> n.Block:
    def rule(loop: n.For) -> list[n.Stmt] | None:
        if not (isinstance(loop, Axis) and is_innermost(loop)):
            return None
        before, varying = list[n.Stmt](), walk.assigned(loop)

        def named(hint: str, value: n.Expr) -> n.Var:
            before.append(n.Assign(var := nests.writer.temporary(hint, build.FLOAT), value, place=loop.place))
            return var

        def compared(node: Any) -> n.Expr | None:
            match node:
                case n.Map(op, (n.Map("absolute", (n.Var() | n.Index() as z,)), bound)) if _suits(
                    op, z, bound, varying
                ):
                    parts = scaled = [build.ufunc(part, z) for part in ("real", "imag")]
                case _:
                    return None
            if isinstance(bound, n.Const) and _LEAST <= bound.value <= _MOST:
                limit: n.Expr = operation("multiply", bound, bound)
            else:
                scale = named("scale", _scale(bound))
                size, *scaled = (operation("multiply", one, scale) for one in (bound, *parts))
                limit = named("limit", operation("multiply", size, operation("absolute", size)))
            test = operation(op, operation("add", *(operation("square", one) for one in scaled)), limit)
            if not op.startswith("greater"):
                return test
            # An infinite part makes the size infinite, even beside a NaN.
            endless = build.const(math.inf)
            either = operation(
                "logical_or", *(operation("equal", operation("absolute", one), endless) for one in parts)
            )
            return operation(
                "logical_or", test, operation("logical_and", either, operation(op, endless, bound))
            )

        body = walk.rewrite(loop.body, compared)
        return [*before, dataclasses.replace(loop, body=body)]

    return nests.rewritten(nests.function.body, rule)


def _suits(op: str, z: n.Expr, bound: n.Expr, varying: set[str]) -> bool:
    is_fixed = varying.isdisjoint(walk.mentions(bound)) and not any(walk.find(bound, n.Index))
    is_finite = isinstance(bound, n.Const) and abs(bound.value) <= _MOST
    orders = op in ("less", "greater", "greater_equal") or (op == "less_equal" and is_finite)
    return orders and is_fixed and (z.dtype, bound.dtype) == (build.COMPLEX, build.FLOAT)


def _scale(bound: n.Expr) -> n.Expr:
    size, kind = operation("absolute", bound), n.Type(build.FLOAT)
    up = n.Choose(
        operation("less", size, build.const(_LEAST)), build.const(1e180), build.const(1.0), type=kind
    )
    return n.Choose(operation("greater", size, build.const(_MOST)), build.const(1e-180), up, type=kind)
