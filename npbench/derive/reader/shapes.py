"""Making shapes fit, as NumPy does when it broadcasts or stores."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.facts import Condition
from npbench.derive.core.sizes import ONE, Size
from npbench.derive.reader import indexing

if TYPE_CHECKING:
    from npbench.derive.reader.reader import Reader


def same_length(reader: "Reader", left: Size, right: Size) -> bool:
    return reader.sizes.assume(Condition(left - right, is_equality=True))


def require_length(reader: "Reader", left: Size, right: Size) -> None:
    """NumPy needs the two to be equal."""
    if not reader.same_length(left, right):
        if (left - right).is_constant:
            raise reader.refusal(f"the lengths {left} and {right} do not match")
        reader.scope.emit(n.Check(build.from_size(left), build.from_size(right)))
        reader.sizes.learn(Condition(left - right, is_equality=True))


def _stretches(reader: "Reader", size: Size, other: Size) -> bool:
    """Whether a length is a 1 that is stretched to another."""
    facts, example = reader.sizes.facts, reader.sizes.example
    if size == 1 or facts.same(size, other):
        return size == 1
    is_window = example(size) is None and facts.at_most(size, 1) and not facts.at_most(other, 1)
    if is_window or (example(size) == 1 and example(other) != 1):
        reader.require_length(size, ONE)
        return True
    return False


def broadcast(reader: "Reader", *operands: n.Expr) -> list[n.Expr]:
    """The operands, each with the constant 1 as the length of every axis that is stretched."""
    shapes = [list(one.shape) for one in operands]
    for axis in range(-max(map(len, shapes)), 0):
        long = [shape for shape in shapes if len(shape) >= -axis and shape[axis] != 1]
        while len(long) > 1:
            first, other = long[0], long[1]
            stretched = next(
                (a for a, b in ((other, first), (first, other)) if _stretches(reader, a[axis], b[axis])),
                None,
            )
            if stretched is None:
                reader.require_length(first[axis], other[axis])
            else:
                stretched[axis] = ONE
            del long[stretched is not first]
    return [build.retyped(one, shape=tuple(shape)) for one, shape in zip(operands, shapes, strict=True)]


def fitted(reader: "Reader", value: n.Expr, shape: Sequence[Size]) -> n.Expr:
    """`value` as it is stretched to a shape."""
    value = indexing.index(reader, value, (0,) * (value.ndim - len(shape)))
    own = list(value.shape)
    for axis in range(-len(own), 0):
        if _stretches(reader, own[axis], shape[axis]):
            own[axis] = ONE
        else:
            reader.require_length(own[axis], shape[axis])
    return build.retyped(value, shape=tuple(own))


def store(reader: "Reader", target: n.Expr, value: Any, combine: str = "") -> None:
    base = target.array if isinstance(target, n.Index | n.Gather | n.Compress) else target
    if any(isinstance(one, n.Map) and one.op in ("real", "imag") for one in (target, base)):
        raise reader.refusal(
            "a write to `.real` or `.imag` is not supported; assign the whole complex number"
        )
    if not (target.ndim or isinstance(target, n.Index)):
        raise reader.refusal("a number cannot be written to; assign it instead")
    if not walk.is_view(base):
        array = reader.scope.temporary(base, "array")
        target = (
            array if base is target else walk.map_parts(target, lambda one: array if one is base else one)
        )
    reader.scope.emit(n.Store(target, reader.fitted(reader.operand(value), target.shape), combine))
