"""Turning Python's control flow into `If` and `Loop` nodes, by running it on tensors until the state settles."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from npbench.derive.onnx import graph
from npbench.derive.onnx.graph import BOOL, INDEX, Dynamic, Value
from npbench.derive.onnx.memory import Heap, Undefined
from npbench.derive.onnx.merging import Merge, Path, Snapshot
from npbench.derive.onnx.tensor import Tensor, cast, of_parts

# A loop up to this long that builds a list is unrolled, since a list of known length can do more.
_SHORT_LIST = 32


class _BetterUnrolled(Dynamic):
    """Not a refusal, but a request for the next way to run the loop."""


@dataclass(frozen=True)
class Repetition:
    """A loop, before it is decided how to run it."""

    #: Runs the body for an iteration's number, and returns whether to go on.
    step: Callable[[Any], Any]
    #: The most iterations, if there is a limit, and whether there is a first.
    trips: Any
    entered: Any
    assigned: set[str]
    #: The names that the body was seen to bind to new arrays. Each pass over an outer loop comes here again, so
    #: finding them anew would double the work at every level.
    renewed: set[str]


def branch(heap: Heap, names: dict[str, Any], condition: Any, *sides: Callable[[], Any]) -> None:
    """Run the first of two `sides` if `condition` holds, and the second otherwise."""
    if not isinstance(condition, Tensor):
        sides[0 if condition else 1]()
        return
    merge = Merge(heap, names)
    scopes, states = [graph.subscope(), graph.subscope()], []
    for scope, side in zip(scopes, sides, strict=True):
        merge.restore()
        with graph.inside(scope):
            side()
            states.append(merge.capture())
        merge.admit(states[-1])
    for scope, state in zip(scopes, states, strict=True):
        with graph.inside(scope):
            scope.outputs = merge.operands(state)
    results = merge.placeholders()
    node = graph.builder().add("If", [cast(condition, BOOL).value], _parts(results))
    node.bodies = {"then_branch": scopes[0], "else_branch": scopes[1]}
    merge.note_stacked(*states)
    merge.install(results)


def roll(heap: Heap, names: dict[str, Any], loop: Repetition) -> None:
    """Run `loop` as a `Loop` node."""
    count = None if loop.trips is None else cast(loop.trips, INDEX).value
    merge = Merge(heap, names)
    entry = merge.capture()
    merge.admit(entry)
    merge.expect_change(loop.assigned, loop.renewed)
    settled = False
    while not settled:
        body, starts = graph.loop_body(), merge.placeholders()
        body.inputs[0].bounds = (0, count.bounds[1] - 1) if count and count.bounds else None
        merge.install(starts)
        with graph.inside(body):
            again = loop.step(Tensor(body.inputs[0], weak=True))
            last = merge.capture()
        settled = not merge.admit(last)
        if isinstance(loop.trips, int) and loop.trips <= _SHORT_LIST and _grows_a_list(merge, entry):
            raise _BetterUnrolled
        merge.note_stacked(entry, last)
    arrays = {path: leaf.slot for path, leaf in last.items() if leaf.slot and leaf.slot.kind == "array"}
    loop.renewed.update(path[0] for path, slot in arrays.items() if len(path) == 1 and not slot.origins)
    if loop.entered is True and (loop.trips is None or (isinstance(loop.trips, int) and loop.trips > 0)):
        _forget_entry(merge, entry, last)
        starts = merge.placeholders() | starts
    with graph.inside(body):
        ends, condition = merge.operands(last), body.inputs[1] if again is True else cast(again, BOOL).value
    carried = list(zip(merge.operands(entry), _parts(starts), ends, strict=True))
    results = iter(graph.close_loop(body, count, (cast(loop.entered, BOOL).value, condition), carried))
    merge.install({path: of_parts([next(results) for _ in x.parts], x.weak) for path, x in starts.items()})


def _grows_a_list(merge: Merge, entry: Snapshot) -> bool:
    stacks = [path for path, slot in merge.slots().items() if slot.kind == "stack"]
    return any((*path, 0) in entry or entry[path].tensor is None for path in stacks)


def _forget_entry(merge: Merge, entry: Snapshot, last: Snapshot) -> None:
    """After a loop that is sure to run, a name is what the body made it, whatever it was before."""
    for path, leaf in last.items():
        form = merge.forms[path]
        if leaf.slot is None or leaf.slot.kind not in ("number", "array"):
            continue
        if isinstance(form, Undefined):
            merge.forms[path] = leaf.slot
            entry.pop(path, None)
        elif slot := merge.slots().get(path):
            merge.forms[path] = replace(slot, origins=leaf.slot.origins)


def first_that_works(heap: Heap, names: dict[str, Any], attempts: Iterable[Callable[[], None]]) -> None:
    """Undo each attempt that meets a value known only at run time. If all do, the first one's refusal stands."""
    checkpoint, refusals = Merge(heap, names), []
    for attempt in attempts:
        try:
            return attempt()
        except Dynamic as refusal:
            refusals.append(refusal)
            checkpoint.restore()
    raise next(refusal for refusal in refusals if not isinstance(refusal, _BetterUnrolled))


def _parts(tensors: dict[Path, Tensor]) -> list[Value]:
    return [part for x in tensors.values() for part in x.parts]
