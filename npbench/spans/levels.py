"""How deep a trace goes. Each level includes those before it; the names are MLHarness's."""

from npbench.errors import UsageError

OFF = "NO_TRACE"
APPLICATION = "APPLICATION_TRACE"
MODEL = "MODEL_TRACE"
FRAMEWORK = "FRAMEWORK_TRACE"
ML_LIBRARY = "ML_LIBRARY_TRACE"
SYSTEM_LIBRARY = "SYSTEM_LIBRARY_TRACE"
HARDWARE = "HARDWARE_TRACE"
FULL = "FULL_TRACE"

NAMES = (OFF, APPLICATION, MODEL, FRAMEWORK, ML_LIBRARY, SYSTEM_LIBRARY, HARDWARE, FULL)


def included(level: str) -> tuple[str, ...]:
    """The levels of the spans that a trace at `level` holds. An empty level is none."""
    return NAMES[1 : NAMES.index(level or OFF) + 1]


def named(given: object) -> str:
    """MLHarness's name for a level, whatever its case and with or without `_TRACE`; empty for none."""
    name = str(given or OFF).strip().upper().replace("-", "_").removesuffix("_TRACE") + "_TRACE"
    if name not in NAMES:
        raise UsageError(f'--trace_level: unknown level "{given}"; use one of {", ".join(NAMES)}')
    return "" if name == OFF else name
