"""What can be said of a port's precision in a float32 case."""

import re

from npbench.records import NATIVE, OWN_PRECISION, Job, Outcome

_SIGNS = {
    "invalid": r"has dtype (float64|complex128)",
    "error": r"float64|complex128|\b(Complex)?[Dd]ouble\b",
}


def remarks(job: Job, is_reference: bool) -> list[str]:
    """A derived file follows NumPy's rules for dtypes. In a written one for Numba, `0.5 * x[i]` is a float64."""
    assert job.variant is not None
    if job.dtype == NATIVE or is_reference or (job.variant.origin == "derived" and job.variant.text):
        return []
    return [
        f"{OWN_PRECISION}: npbench did not derive this port, and cannot see whether it computes in float64."
    ]


def excused(job: Job, outcome: Outcome) -> Outcome:
    """A port that was written for float64 is not wrong for refusing float32, or for answering in float64."""
    if job.dtype == NATIVE or job.variant is None or job.variant.origin != "written":
        return outcome
    if (sign := _SIGNS.get(outcome.status)) and re.search(sign, outcome.reason):
        return Outcome("unsupported", f"it is written for float64: {outcome.reason}")
    return outcome
