"""Whether a port computes its answer: it must be right on inputs that it has not seen, and no slower on them."""

import statistics
from collections.abc import Sequence

from npbench.errors import Unsupported
from npbench.frameworks.base import NOT_ARRAYS
from npbench.measure.validation import unseen
from npbench.measure.validation.outputs import OK, Verdict
from npbench.measure.worker import faults
from npbench.measure.worker.checked_calls import CheckedCalls
from npbench.measure.worker.examples import ACROSS, ALIKE, OWN, Example
from npbench.records import TIMED

# A port is looking its answer up if new inputs take this many times as long as known ones, in every round.
_FACTOR, _SLACK_NS, _ROUNDS = 2, 5_000, 12
# A CPU learns the branches of a short call on the same data. New floats keep them, but new integers cannot.
_FACTOR_IF_BRANCHES_DIFFER, _SHORT_NS = 8, 2_000_000
_INPUTS = {
    ALIKE: "on other inputs of the same kind",
    ACROSS: "on inputs that cross the thresholds which the reference compares its data with",
}


def check(own: CheckedCalls, first_ns: int, samples: Sequence[int]) -> Verdict:
    """The verdict on a port that was right on the case's own inputs, and took these times on them."""
    port, contents, usual = own.port, own.example.contents, statistics.median(samples)
    assert port.job.variant is not None
    if port.is_reference:
        return _cost(own, usual, 1.0) if first_ns > _FACTOR * usual else OK
    written = port.job.variant.origin == "written"
    fixed = port.framework.fixed_at_load() if written else NOT_ARRAYS
    unseen_ns = None
    for name in filter(_INPUTS.__contains__, contents.seconds):
        example = Example(port.job, name)
        if any(isinstance(example.inputs[key], fixed) for key in example.changed):
            continue
        calls = CheckedCalls(port, example)
        try:
            nanoseconds = calls.sample("running a call on other inputs")
        except MemoryError:
            raise
        except Exception as error:
            status = "unsupported" if isinstance(error, Unsupported) else "error"
            return status, f"it fails {_INPUTS[name]}: {faults.explain(error, port.job)}"  # type: ignore[return-value]
        status, reason = calls.check()
        if status not in TIMED:
            return status, f"right on the case's own inputs, but not {_INPUTS[name]}: {reason}"
        unseen_ns = nanoseconds if name == ALIKE else unseen_ns
    # A derived port is our own code, and keeps nothing between calls.
    if not written or (unseen_ns is not None and unseen_ns <= _FACTOR * usual):
        return OK
    return _cost(own, usual, max(1.0, contents.seconds.get(ALIKE, 0) / max(contents.seconds[OWN], 1e-6)))


def _cost(own: CheckedCalls, usual: float, dearer: float) -> Verdict:
    """Time new inputs beside known ones. The reference itself is `dearer` times as slow on other inputs."""
    port, given = own.port, own.example.inputs
    names, fixed = port.bench.info["input_args"], port.framework.fixed_at_load()
    names = [name for name in names if not isinstance(given[name], fixed)]
    new: list[int] = []
    known: list[int] = []

    def sample(step: int, inputs: dict | None = None) -> int:
        # Both kinds of call come after the same work, which leaves the CPU's caches and idle threads alike.
        port.channel.begin("making other inputs", port.job.limits.load_s)
        changed = unseen.barely_changed(given, names, step)
        call = port.call(inputs or changed or given)
        port.channel.begin("running a call on other inputs", port.job.limits.call_s)
        return call.sample()

    if (changed := unseen.barely_changed(given, names, 2)) is None:
        return OK
    scaled = all(
        type(given[name]) is float or getattr(given[name], "dtype", None) in ("f2", "f4", "f8", "c8", "c16")
        for name in unseen.differing(given, changed)
    )
    factor = dearer * (_FACTOR if scaled or usual > _SHORT_NS else _FACTOR_IF_BRANCHES_DIFFER)
    del changed
    for step in range(2, 2 + _ROUNDS):
        try:
            new.append(sample(step))
            if new[-1] <= factor * usual + _SLACK_NS:
                return OK
            # Nothing says what the reference's work on these should be, so it meets the same ones again.
            again = None if port.is_reference else given
            known += sample(step, again), sample(step, again)
        except MemoryError:
            raise
        except Exception:  # The reference has not vouched for these inputs.
            return OK
        if min(new) <= factor * min(known) + _SLACK_NS:
            return OK
    # On a busy machine a threaded port is fast only now and then, and that may fall on known inputs alone.
    if min(new) <= factor * (typical := statistics.median(known)) + _SLACK_NS:
        return OK
    return "invalid", (
        f"a call on new inputs takes {min(new) / typical:,.0f} times as long as one on inputs that it has seen, "
        "so its times are those of looking an answer up; keep no answers between calls"
    )
