"""What a target may ask of the lowering, and the two statements that it adds to the program."""

from dataclasses import dataclass

from npbench.derive.core import nodes as n


@dataclass(frozen=True)
class Options:
    #: Whether a variable may be assigned a view of another, with `Index`, `Transpose` or `Reshape`, and whether an
    #: operand of `Matmul` may be a transposed variable. Most views become index arithmetic even so.
    views: bool = False
    #: Whether an index may be negative, and then counts from the end.
    negative_indices: bool = False
    #: Whether to keep large `Matmul`s: of two matrices, or a matrix and a vector, all of one float or complex dtype.
    blas: bool = True
    #: Whether to keep the `Copy` of a whole variable.
    copies: bool = False
    #: Whether to choose loops for threads.
    threads: bool = False
    #: Whether each `Accumulate` needs a variable that holds nothing else anywhere in its function.
    own_sums: bool = False
    #: Whether its sums use vectors. A product that waits for memory is then as quick in loops as in the BLAS.
    fast_sums: bool = False
    #: Whether a `Map` may be `complex`, which makes a number of its two parts.
    joins_parts: bool = False
    #: Whether it is for a GPU, which needs its independent loops whole and outermost.
    gpu: bool = False


@dataclass(frozen=True)
class Independent(n.For):
    """A loop with step 1 whose iterations may run in any order, or at once. It is never left early, and never raises.

    Each variable that the body assigns, an array included, belongs to one iteration, except those in `reductions`.
    """

    #: Pairs of a variable and a ufunc. The body uses the variable only as in `total = ufunc(total, term)`.
    reductions: tuple[tuple[str, str], ...] = ()
    #: Whether threads would pay at the example's sizes. No such loop is inside another, or calls BLAS.
    threads: bool = False


@dataclass(frozen=True)
class Accumulate(n.Assign):
    """`total = total + term` in a sum of floats, whose order NumPy leaves open. It may be reassociated."""
