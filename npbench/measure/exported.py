"""The files beside a user's own that `npbench port` wrote, and that nobody has edited since."""

import contextlib
import os
import shlex
from collections.abc import Sequence

from npbench.measure.work import Case
from npbench.records import BenchmarkSpec, Outcome, Variant
from npbench.suites import stamps


def unedited(case: Case, variant: Variant | Outcome) -> stamps.Stamp | None:
    """The stamp of such a file."""
    own = isinstance(case.subject, BenchmarkSpec) and case.subject.script
    if own and isinstance(variant, Variant) and variant.origin == "written" and variant.path:
        with contextlib.suppress(OSError):  # Its trial will say so.
            stamp = stamps.of_file(variant.path)
            return stamp if stamp and not stamp.is_edited else None
    return None


def sort_out(
    case: Case, framework: str, chosen: Sequence[Variant], derived: dict[str, Variant | Outcome]
) -> tuple[list[Variant], list[str]]:
    """The chosen variants that a derived one stands for, and notes. `derived` are the chosen ones, by name."""
    stamped = {
        stamp.checksum: name
        for name, one in reversed(derived.items())
        if isinstance(one, Variant) and (stamp := stamps.of_text(one.text or ""))
    }
    covered, notes = [], []
    for variant in chosen:
        if (stamp := unedited(case, variant)) is None:
            continue
        file, own = (os.path.basename(path or "") for path in (variant.path, case.subject.definition))
        if stamp.framework != framework and derived:  # A CPU's and a GPU's files have the same name.
            covered.append(variant)
            notes.append(f"{file} is left out of {framework}, because it was derived for {stamp.framework}")
        elif stamp.checksum in stamped:
            covered.append(variant)
            twin = stamp.variant if stamp.variant in derived else stamped[stamp.checksum]
            notes.append(f"{file} is unedited, so the derived {framework}/{twin} stands for it")
        elif stamp.variant in derived and not case.overrides:  # Another size may be tuned in another way.
            target = own + f":{stamp.function}" * (stamp.function != "kernel")
            command = shlex.join(["npbench", "port", target, "-f", framework, "--variant", stamp.variant])
            notes.append(
                f"{file} is unedited, but older than what is derived from {own} now; "
                f"`{command} -o {shlex.quote(file)} --force` renews it"
            )
    return covered, notes
