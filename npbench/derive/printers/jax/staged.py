"""A JAX port in stages, for a function whose shapes the data decide."""

import dataclasses
from collections.abc import Callable, Sequence

from npbench.derive.core import nodes as n
from npbench.derive.core import walk
from npbench.derive.lowerings import pauses, values
from npbench.derive.printers.jax.file import JaxPrinter
from npbench.derive.printers.port_file import PortPrinter
from npbench.derive.printers.staged import ImmutableStagedFile
from npbench.derive.reader.target import Target
from npbench.errors import Unsupported
from npbench.records import COMPILES_AGAIN

_OPTIONS = values.Options(static_shapes=True, lenient=True)
Printing = Callable[[values.Lowered], JaxPrinter]


def text(read: Callable[[Target], n.Program], target: Target, printer: Printing) -> str:
    """Under one `jax.jit` where that needs no guess at a length, and else in stages if that is possible."""
    program = read(target)
    try:
        whole = values.lower(lambda own: program if own is target else read(own), target, _OPTIONS)
        found = printer(whole).text()
    except Unsupported:
        if (staged := _in_stages(read, target, printer)) is None:
            raise
        return staged
    return (_guesses(whole) and _in_stages(read, target, printer)) or found


def _guesses(lowered: values.Lowered) -> list[n.Raise]:
    return [one for one in lowered.errors if one.is_avoidable]


def _in_stages(read: Callable[[Target], n.Program], target: Target, printer: Printing) -> str | None:
    def lower(stage: n.Program) -> values.Lowered:
        lowered = values.lower(lambda _: pauses.skipping_idle_loops(stage), target, _OPTIONS)
        for guess in _guesses(lowered):
            raise guess.place.refusal(guess.message)
        padded = walk.reads([stage.entry.results[position] for position, _ in lowered.cuts])
        for branch in (one for one in stage.entry.body if isinstance(one, n.If)):
            for one in walk.find(branch, n.Assign):
                if one.target.name in padded:
                    raise one.place.refusal("a length depends on this branch, which Python can take instead")
        return lowered

    try:
        found = pauses.cut(read(dataclasses.replace(target, keeps_helpers=False)), lower)
        return found and _Staged(found[0], [*map(printer, found[1])]).text()
    except Unsupported:
        return None


class _Staged(ImmutableStagedFile):
    def __init__(self, program: n.Program, printers: Sequence[JaxPrinter]) -> None:
        super().__init__(program, printers)
        self.settings, texts = printers[0].preamble(), list[str]()
        for one in printers:
            *inner, entry = one.program.functions
            texts += one.functions([*inner, dataclasses.replace(entry, name=f"_{entry.name}")])
            texts.append(one.as_stage())
            self.support |= one.support
        self.support["stages"] = "\n\n\n".join(texts)
        self.interface = self.interface.remarking(
            COMPILES_AGAIN,
            "the data decide some shapes, so the port runs in stages, and JAX compiles a stage for each new shape. "
            "The time is that for data that it has met before.",
        )

    def description(self) -> str:
        return (
            f"{PortPrinter.description(self)} The functions named `stage` run in JAX. Python runs what lies between "
            "them, and the loops and branches around them, on NumPy's arrays."
        )

    def preamble(self) -> list[str]:
        return self.settings

    def unwrapped(self, name: str, is_written: bool) -> str:
        return f"np.{'array' if is_written else 'asarray'}({name})"
