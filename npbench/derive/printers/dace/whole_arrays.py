"""Products, factorisations and sorts, which DaCe does on whole arrays, as an allocation and then a store."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.printers.dace.nodes import ZERO, Variables, element, sweep


@dataclasses.dataclass(frozen=True)
class Sorted(n.Expr):
    """A `Sort` of the first elements of a vector, whose allocation may be longer. `length` is a variable."""

    array: n.Expr
    length: n.Expr
    indices: bool


def has(name: str, arguments: Mapping[str, Any]) -> bool:
    """Whether DaCe has a library node for a call. It would drop an axis that is known to have one element."""
    if name not in ("linalg.solve", "linalg.inv", "linalg.cholesky") or not arguments.keys() <= {"a", "b"}:
        return False
    operands = list(arguments.values())
    kinds = "f" if name == "linalg.cholesky" else "fc"
    return all(
        isinstance(one, n.Expr) and one.dtype == operands[0].dtype and one.dtype.kind in kinds
        and one.dtype.itemsize >= 4 and one.ndim in (1, 2) and 1 not in one.shape
        for one in operands
    )  # fmt: skip


def operands(value: n.Expr) -> list[n.Var]:
    return list(walk.find(value, n.Var))


def as_stores(function: n.Function, variables: Variables, gpu: bool) -> n.Function:
    def rule(node: Any) -> list[n.Stmt] | None:
        if not (isinstance(node, n.Assign) and isinstance(node.value, n.Matmul | n.Library | n.Sort)):
            return None
        if gpu and isinstance(node.value, n.Sort):
            raise node.place.refusal("DaCe cannot sort on a GPU")
        target = node.target
        result = variables.var(target.name, like=target)
        statements = _solving(result, node.value, variables, gpu) or _storing(result, node.value)
        if isinstance(sort := node.value, n.Sort):
            count = variables.var("count", np.dtype(np.uint64))  # An int64 would become a symbol.
            statements[1:] = [
                n.Assign(count, build.cast(_lengths(result)[0], count.dtype)),
                n.Store(result, Sorted(sort.array, count, sort.indices, type=sort.type)),
            ]
        statements.append(n.Assign(target, result))
        return [dataclasses.replace(one, place=node.place) for one in statements]

    return walk.rewrite(function, rule)


def _lengths(array: n.Var) -> list[n.Expr]:
    return [n.Dim(array.name, axis, type=ZERO.type) for axis in range(array.ndim)]


def _allocation(array: n.Var, lengths: Sequence[n.Expr]) -> n.Stmt:
    return n.Assign(array, n.Allocate(tuple(lengths), None, type=array.type))


def _storing(result: n.Var, value: n.Expr) -> list[n.Stmt]:
    first, last = operands(value)[0], operands(value)[-1]
    lengths = _lengths(first)[:-1] + _lengths(last)[1:] if isinstance(value, n.Matmul) else _lengths(last)
    return [_allocation(result, lengths), n.Store(result, value)]


def _solution(a: n.Var, b: n.Var) -> n.Expr:
    return n.Library("linalg.solve", (("a", a), ("b", b)), 2, type=b.type)


def _solving(result: n.Var, value: n.Expr, variables: Variables, gpu: bool) -> list[n.Stmt]:
    if not (isinstance(value, n.Library) and value.name in ("linalg.solve", *["linalg.inv"] * gpu)):
        return []
    arguments: dict[str, Any] = dict(value.arguments)
    a, b = arguments["a"], arguments.get("b")
    if gpu:  # DaCe's `inv` does not build there, and it tells cuSOLVER that there are as many right-hand sides as rows.
        identity, inverse = (
            variables.var("identity", like=a),
            variables.var("inverse", like=a) if b else result,
        )

        def diagonal(at: Sequence[n.Expr]) -> n.Stmt:
            return n.Store(element(identity, *at), build.cast(build.python("equal", *at), a.dtype))

        making = [_allocation(identity, _lengths(a)), sweep(variables, _lengths(a), diagonal)]
        then = _storing(result, n.Matmul(inverse, b, type=result.type)) if b else []
        return making + _storing(inverse, _solution(a, identity)) + then
    assert b is not None
    if b.ndim == 2:
        return _storing(result, _solution(a, b))
    # DaCe solves only for a matrix of right-hand sides, with two columns at least.
    sides, solutions = (variables.var(name, like=a) for name in ("sides", "solutions"))
    shape = [*_lengths(b), build.const(2)]
    return [
        _allocation(sides, shape),
        sweep(variables, shape, lambda at: n.Store(element(sides, *at), element(b, at[0]))),
        *_storing(solutions, _solution(a, sides)),
        _allocation(result, shape[:1]),
        sweep(variables, shape[:1], lambda at: n.Store(element(result, *at), element(solutions, *at, ZERO))),
    ]
