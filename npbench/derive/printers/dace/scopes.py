"""Where each variable is declared, and a name for it that means nothing else to DaCe, SymPy or C++."""

import itertools
import keyword
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator

from npbench.derive.core import nodes as n
from npbench.derive.core import walk
from npbench.derive.printers.dace.expressions import FUNCTIONS
from npbench.derive.printers.dace.nodes import Declare, Mapped, Point, Variables, each_block, used

_Path = tuple[int, ...]  # the identities of the statements around one

_CPP = """
    alignas alignof and_eq asm auto bitand bitor bool case catch char compl concept const constexpr dace decltype
    default delete do double enum errno explicit export extern false float friend goto inline int linux long mutable
    namespace new noexcept not_eq nullptr operator or_eq private protected public register requires short signed sizeof
    static std stderr stdin stdout struct switch template this throw true typedef typeid typename union unix unsigned
    using virtual void volatile xor complex range inf nan asin acos atan atan2 isnan signbit blockIdx threadIdx blockDim
    gridDim warpSize I EOF NAN NULL INFINITY HUGE_VAL M_PI M_E AND OR Min Max Mod Eq Ne Lt Le Gt Ge _a _b _c _x _y _A
"""
# DaCe has SymPy read the text of shapes and indices, where these would be SymPy's own objects.
_SYMPY = """
    all andre any apart bell bin binomial capture cancel catalan chr collect comp compose content cot deg degree denom
    det diag diff dir div divisors erf euler evaluate expand eye factor factorial ff fft fibonacci field flatten format
    frac fraction group harmonic hash hex id im input intervals iter jn lcm len lex li limit ln lucas maximum minimum
    next numer oct ones oo open ord ordered partition per pi plot poly pow prem prime prod product quo rad re reduced
    rem reshape residue rf ring roots round sec sequence series shape sieve sift sign solve sorted subsets sum symbols
    take tensor test trace transpose use vars yn zeros zoo CC E1 EX FF FU GF Id LC LM LT Li QQ RR Si ZZ Ci Ei
    Range Set Sum
"""
_UNSAFE = {*_CPP.split(), *FUNCTIONS, *keyword.kwlist, "math", "np", "numpy"}
# DaCe names what it computes in passing, as in `a_times_b` or `total_0`, and takes a variable of that name for it.
_OPERATIONS = "index|slice|plus|minus|times|div|floordiv|mod|pow|[lr]shift|bit(?:or|xor|and)"
_CALLS = "|".join(
    [*FUNCTIONS, r"neg|pos|not|inv|arc\w+|square|conjugate|is\w+|PyMod|bool|(?:u?int|float|complex)\d+"]
)
_GENERATED = re.compile(rf"_(?=\d+$|(?:{_OPERATIONS})(?:_|$))")
_OF_CALL = re.compile(rf"(?:{_CALLS})_")


def _mentions(block: n.Block, kind: type, path: _Path = ()) -> Iterator[tuple[str, _Path]]:
    """Each use of a name in order, with the statements of one kind that are around it."""
    for one in block:
        inner = (*path, id(one)) if isinstance(one, kind) else path
        yield from ((var.name, path) for var in walk.find(walk.own_parts(one), n.Var))
        yield from ((var.name, inner) for var in walk.targets(one))
        for body in walk.blocks(one):
            yield from _mentions(body, kind, inner)


def _homes(block: n.Block, kind: type) -> tuple[dict[str, _Path], dict[str, _Path]]:
    """For each name, the path of its first use, and the path that all its uses share."""
    first: dict[str, _Path] = {}
    shared: dict[str, _Path] = {}
    for name, path in _mentions(block, kind):
        pairs = zip(shared.get(name, first.setdefault(name, path)), path, strict=False)
        shared[name] = tuple(a for a, _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs))
    return first, shared


def declared(body: n.Block, outside: set[str]) -> n.Block:
    """With one `Declare` for each array, and before a map one for each number that the map is the first to assign."""
    first, shared = _homes(body, Mapped)
    declarations = {one.target.name: Declare(one.target) for one in walk.find(body, n.Assign)}
    declarations |= {one.target.name: one for one in walk.find(body, Declare)}
    early = defaultdict(list)
    for name, declaration in declarations.items():
        if first[name] != shared[name] and name not in outside:
            early[first[name][len(shared[name])]].append(declaration)
    done = set(outside)

    def block(old: n.Block) -> list[n.Stmt]:
        new: list[n.Stmt] = []
        for one in old:
            for statement in (*early[id(one)], one):
                if not isinstance(statement, Declare):
                    new.append(each_block(statement, block))
                elif statement.target.name not in done:
                    done.add(statement.target.name)
                    new.append(statement)
        return new

    return tuple(block(body))


def names(
    body: n.Block, arguments: list[str], symbols: list[str], variables: Variables, taken: set[str]
) -> dict[str, str]:
    """The name to print for each variable. Counters of separate loops may share one, and so may separate maps' own."""
    counters = {var.name for one in walk.find(body, n.For | Mapped) for var in walk.targets(one)}  # type: ignore[arg-type]
    in_maps, in_loops = _homes(body, Mapped)[1], _homes(body, n.For | Mapped)[1]  # type: ignore[arg-type]
    # DaCe gives all counters of one name the width of the first, and passes the host's to kernels.
    kinds = {
        one.var.name: "wide" if used(one.start) - counters - set(symbols) else ""
        for one in walk.find(body, n.For)
    }
    kinds |= {
        var.name: one.schedule * ("GPU" in one.schedule)
        for one in walk.find(body, Mapped)
        for var in one.targets
    }
    indices = used([*walk.find(body, n.At), *((one.start, one.stop) for one in walk.find(body, n.For))])
    indices |= used([one.ranges for one in walk.find(body, Mapped)]) | counters | set(symbols)
    references = {one.target.name for one in walk.find(body, Point)}

    def can_share(a: str, b: str) -> bool:
        if {a, b} & {*arguments, *symbols, *references} or kinds.get(a) != kinds.get(b):
            return False
        paths = in_loops if a in counters else in_maps
        return any(x != y for x, y in zip(paths[a], paths[b], strict=False))

    holders: dict[str, list[str]] = defaultdict(list)
    chosen = {}
    for name in dict.fromkeys([*arguments, *symbols, *in_maps]):
        wish = _spelt(variables.wish(name), name in arguments or name in symbols)
        unsafe = _UNSAFE | taken | set(_SYMPY.split() * (name in indices))
        firsts = [
            wish + "_" * (wish in unsafe),
            *"ijkmpq" * (name in counters and len(wish) == 1 and name in variables.wishes),
        ]
        options = itertools.chain(firsts, (f"{wish}{number}" for number in itertools.count(2)))
        chosen[name] = next(
            option
            for option in options
            if option not in unsafe and all(can_share(name, one) for one in holders[option])
        )
        holders[chosen[name]].append(name)
    return chosen


def _spelt(name: str, comes_first: bool) -> str:
    name = re.sub(r"[^\0-\x7f]", lambda letter: unicodedata.name(letter[0]).split()[-1].lower(), name)
    name = re.sub("^__+", "_", name)
    if comes_first:
        return name
    plain = _GENERATED.sub("", name) + "_" * bool(_OF_CALL.match(name))
    return plain if plain.isidentifier() else f"unused{plain}"
