"""Which of the variants on offer a run takes."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from npbench.records import LIBRARY_VARIANTS, Variant


def choose_variants(
    offered: Sequence[Variant], origin: str | None = None, names: Sequence[str] = (), decorator: bool = False
) -> list[Variant]:
    """Written variants where they exist and derived ones otherwise, unless `origin` or `names` say which.

    The variant `decorator` has to be named, unless `decorator` is set.
    """
    if names:
        offered = [variant for variant in offered if any(fnmatchcase(variant.name, name) for name in names)]
    elif not decorator:
        offered = [variant for variant in offered if not variant.is_decorator]
    if origin is not None:
        return [variant for variant in offered if origin in ("all", variant.origin)]
    written = [variant for variant in offered if variant.origin == "written"]
    taken = {variant.name for variant in written}
    # A `lib` port alone would leave the benchmark out of the framework's total.
    if names or taken <= set(LIBRARY_VARIANTS):
        return written + [v for v in offered if v.origin == "derived" and v.name not in taken]
    return written
