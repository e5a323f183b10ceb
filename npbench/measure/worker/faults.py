"""Naming the line that a failure is about."""

import re
import traceback

from npbench.derive.normal_form import program
from npbench.errors import Unsupported, one_line
from npbench.frameworks import derived_files
from npbench.measure.worker.channel import Channel
from npbench.measure.worker.examples import ACROSS, ALIKE, OWN, Example, open_example
from npbench.measure.worker.streams import Streams
from npbench.records import Job, Outcome

ASSUMED = "this port assumes"
_LONGEST_LINE = 80
# What a port has to guess, where shapes are static or a library decides them.
_OUTGROWN = re.compile(
    r"(\S+:\d+: )?this port assumes that "
    r"(a call gives|\w+ grows to|this (list grows|array has at most|window|integral)).*?(?= \(in `|$)",
    re.M,
)


def explain(error: BaseException, job: Job) -> str:
    """An exception in one line. A derived file answers for its own faults, so the user's lines stay out of those."""
    if job.variant is None or job.variant.text is None:
        return program.explain(error, job.subjects[0].folder) if job.subjects else one_line(error)
    if isinstance(error, Unsupported):
        return str(error)
    lines = job.variant.text.split("\n")
    number = _line(error, derived_files.name(job.variant.text))
    if not 0 < number <= len(lines):
        return one_line(error)
    line = lines[number - 1].strip()
    shown = line if len(line) <= _LONGEST_LINE else f"{line[: _LONGEST_LINE - 1]}…"
    return f"line {number} of the {job.variant.origin} file: {one_line(error)} (in `{shown}`)"


def excuse(
    job: Job, channel: Channel, failure: str, example: str = "", has_raised: bool = False
) -> Outcome | None:
    """For a derived file that has failed: an `unsupported` outcome, if the function asks for what no port can give."""
    if job.variant is None or job.variant.text is None or job.variant.origin != "derived":
        return None
    if outgrown := _OUTGROWN.search(failure):
        return Outcome("unsupported", f"{outgrown[0]}, which is not so for these inputs")
    from npbench.derive import doubts  # Late: it brings the whole reader.

    channel.begin("looking for the cause", job.limits.load_s + 4 * doubts.SECONDS)
    bench, own = open_example(job)
    names = [example] if example else [name for name in (OWN, ALIKE, ACROSS) if name in own.contents.seconds]
    Streams().reset()
    found = next(
        filter(None, (doubts.doubt(bench, Example(job, name).inputs, has_raised) for name in names)), None
    )
    return None if found is None else Outcome("unsupported", found)


def _line(error: BaseException | None, file: str) -> int:
    """The innermost line of `file`, or 0. A compiler names it in its message, where no frame has it."""
    number = 0
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        for frame, line in traceback.walk_tb(error.__traceback__):
            number = line if frame.f_code.co_filename.endswith(file) else number
        if named := re.search(rf"{re.escape(file)}\W+(?:line )?(\d+)", str(error)):
            return int(named[1])
        error = error.__cause__
    return number
