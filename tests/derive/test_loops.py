"""The lowering to loop nests, run as plain Python so that nothing has to be compiled."""

import dataclasses
import random

import pytest
from derive import corpus
from sampling import seeds

from npbench.derive.core import nodes as n
from npbench.derive.core import walk
from npbench.derive.lowerings.loops.entry import lower
from npbench.derive.lowerings.loops.nodes import Independent, Options
from npbench.derive.printers.port_file import PortPrinter
from npbench.derive.printers.python import call
from npbench.derive.reader.entry import read
from npbench.derive.reader.target import Target
from npbench.errors import Unsupported

BARE = Options()
RICH = Options(views=True, negative_indices=True, copies=True, threads=True, fast_sums=True, joins_parts=True)


class Backwards(PortPrinter):
    """Runs each loop that claims to be independent from its end, and fills new arrays with rubbish."""

    print_Accumulate = PortPrinter.print_Assign

    def print_Independent(self, node):
        steps = call("range", *self.range_arguments(node))
        return self.suite(f"for {node.var.name} in reversed({steps})", node.body)

    def print_Map(self, node):
        if node.op == "complex":
            return call(self.dtype(node.dtype), call("complex", *map(self, node.args)))
        if node.op == "astype" and node.dtype == float:  # Compiled code divides by zero as NumPy does.
            return call("np.float64", self(node.args[0]))
        return super().print_Map(node)

    def print_Allocate(self, node):
        text = super().print_Allocate(node)
        return text if node.fill else f"np.full_like({text}, 77)"


def lowered(case, options=BARE, keeps_helpers=True):
    program = read(case.function, case.arguments(), case.updates, Target(keeps_helpers=keeps_helpers))
    return lower(program, options)


def assert_right(case, options, folder):
    program = lowered(case, options, keeps_helpers=options.views)
    corpus.assert_agrees(case, corpus.load(Backwards(program).text(), folder)["drop_in"])
    return program


@pytest.mark.ports
def test_only_the_recorded_cases_are_refused():
    corpus.assert_refusals_are_recorded("loops", lambda case: lowered(case, keeps_helpers=False))


@corpus.supported("loops", one_in=12, by_default=24)
def test_loops_without_views_agree_with_numpy(case, tmp_path):
    program = assert_right(case, BARE, tmp_path)
    kinds = (
        n.Reshape,
        n.Transpose,
        n.Broadcast,
        n.Gather,
        n.Compress,
        n.Reduce,
        n.Scan,
        n.Copy,
        n.Arange,
        n.Span,
    )
    assert not [one for one in walk.everything(program.functions) if isinstance(one, kinds)]
    assert not [one for one in walk.find(program.functions, n.Map) if one.ndim]


@corpus.supported("loops", one_in=12, by_default=24)
def test_loops_with_views_agree_with_numpy(case, tmp_path):
    assert_right(case, RICH, tmp_path)


def random_line(seed):
    """Statements on overlapping views of a few arrays, which is where merging loops can go wrong."""
    rng = random.Random(seed)
    arrays, lines = ["m", "t[1, :, 1:]", "t[:, :, 0].T[:, :1]"], []

    def view(name):
        parts = [rng.choice([":-1", "1:", ":0:-1", "-2::-1"]) for _ in range(2)]
        return f"{name}[{parts[0]}, {parts[1]}]" + rng.choice(["", "", ".T"])

    def operand(depth):
        name = rng.choice(arrays[:2] + arrays[3:])
        if depth and rng.random() < 0.6:
            return f"({operand(depth - 1)} {rng.choice('+-*')} {operand(depth - 1)})"
        forms = [
            "{v}",
            "{v}",
            "{v}",
            "{v}[1]",
            "{v}[:, :1]",
            "{a}[1, 2]",
            "{v}.sum(axis=0)",
            "{v}.max(axis=1)[:, None]",
        ]
        forms += ["{v}[k]", "np.cumsum({v}, axis=0)", "({v} @ {v})", "np.where({v} > 0, {v}, h)", "{v}.sum()"]
        return rng.choice(forms).format(v=view(name), a=name)

    for number in range(rng.randint(2, 5)):
        name = rng.choice(arrays[:2] + arrays[3:])
        kind = rng.random()
        if kind < 0.35:
            new = rng.choice([f"v{number}", *arrays[3:]])
            other = rng.choice(arrays[:2] + arrays[3:])
            lines.append(
                f"{new} = "
                + rng.choice([f"{name} * 0.5 + {other}.T", f"{name} - {other}", f"{name}[::-1]", name])
            )
            arrays += [new] * (new not in arrays)
        else:
            target = view(name) + rng.choice(["[:]", "[:]", "[:]", "[k]"])
            lines.append(f"{target} {rng.choice(['=', '+='])} np.tanh({operand(2)})")
    start = rng.randrange(len(lines) + 2)
    looped = ["for _ in range(c):", *(f"    {line}" for line in lines[start:])] if lines[start:] else []
    return "\n".join([*lines[:start], *looped, f"{arrays[-1] if not looped else 'm'}.sum(axis=1)"])


@pytest.mark.parametrize("seed", seeds(8, 60, "loops"))
def test_random_statements_on_overlapping_views_agree_with_numpy(seed, tmp_path):
    case = corpus.from_line(random_line(seed))
    try:
        assert_right(case, BARE, tmp_path)
    except Unsupported as refusal:
        assert "no views" in str(refusal)
    assert_right(case, RICH, tmp_path)


def entry_of(line, options=RICH):
    return lowered(corpus.from_line(line), options).entry


@pytest.mark.parametrize(
    ("line", "ranks"),
    [
        ("a = w * 2; e = a + y; (a * e).sum()", []),
        ("A[1:-1] = A[2:] + A[1:-1]", []),
        ("A[1:] += A[:-1]", [2]),
        ("A[:] = np.minimum(A, A[:, 3, None] + A[3])", [1]),
        ("e = np.exp(A - A.max(axis=1, keepdims=True)); e / e.sum(axis=1, keepdims=True)", [1, 2]),
        ("w[w > 0].mean()", []),
    ],
)
def test_no_more_is_allocated_than_is_needed(line, ranks):
    assert sorted(one.ndim for one in walk.find(entry_of(line), n.Allocate)) == ranks


def test_a_buffer_is_allocated_outside_the_loop_that_uses_it():
    entry = entry_of("for j in range(1, 70): w[:j] += w[:j][::-1]")
    assert [type(one.value) for one in entry.body if isinstance(one, n.Assign)] == [n.Allocate]
    assert not any(walk.find(entry.body[-1], n.Allocate))


def test_a_buffer_that_is_read_from_its_end_keeps_its_length(tmp_path):
    line = "for j in range(2, 9):\n v = np.cumsum(w[:j])\n y[j] = v[-1] + v[-2]"
    assert_right(corpus.from_line(line), RICH, tmp_path)


@pytest.mark.parametrize(
    ("line", "kept"), [("A @ A.T", 1), ("A @ w", 1), ("m @ m", 0), ("w @ y", 0), ("(2 * A) @ w", 0)]
)
def test_only_large_products_of_whole_arrays_go_to_blas(line, kept):
    assert len(list(walk.find(entry_of(line), n.Matmul))) == kept


@pytest.mark.parametrize(
    ("line", "threads"),
    [
        ("np.exp(A)", 1),
        ("np.exp(m)", 0),
        ("for j in range(70): w[j] = np.exp(A[j]).sum()", 1),
        ("for j in range(1, 70): w[j] = np.exp(A[j] * w[j - 1]).sum()", 0),
    ],
)
def test_threads_get_the_outermost_independent_loop_with_enough_work(line, threads):
    entry = entry_of(line)
    assert sum(loop.threads for loop in walk.find(entry, Independent)) == threads
    assert sum(getattr(one, "threads", False) for one in entry.body) == threads
    assert not any(
        loop.threads
        for loop in walk.find(entry_of(line, dataclasses.replace(RICH, threads=False)), Independent)
    )
