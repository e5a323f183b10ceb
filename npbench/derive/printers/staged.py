"""The file of a port that was cut into stages: what the framework makes of those, and the Python that calls them."""

import dataclasses
from collections.abc import Sequence

from npbench.derive.core import nodes as n
from npbench.derive.printers import host
from npbench.derive.printers.port_file import PortPrinter
from npbench.derive.printers.python import indented


class StagedFile(PortPrinter):
    """`program` is what `lowerings.stages` leaves to Python. A subclass puts the stages' text in `support`."""

    def __init__(self, program: n.Program, stages: Sequence[PortPrinter]) -> None:
        every = [program.interface, *(one.interface for one in stages)]
        remarks = {heading: text for one in every for heading, text in one.remarks.items()}
        interface = dataclasses.replace(program.interface, remarks=remarks)
        super().__init__(dataclasses.replace(program, interface=interface))
        self.title, self.imports = stages[0].title, stages[0].imports

    def description(self) -> str:
        return (
            f"{super().description()} {self.title} cannot call a library, so it runs the work between such calls, as "
            "stages. Python runs the calls, and the loops and branches around them."
        )

    def function(self, function: n.Function) -> list[str]:
        return host.HostPrinter(self.program).function(function)


class ImmutableStagedFile(StagedFile):
    """Like any port for its framework, it takes that framework's arrays and returns those that it updates."""

    def unwrapped(self, name: str, is_written: bool) -> str:
        """One of the framework's arrays as NumPy's; a copy if it `is_written`."""
        raise NotImplementedError

    def needs_wrapper(self) -> bool:
        return True

    def wrapper(self, entry: n.Function) -> list[str]:
        interface = self.interface
        given = {text: one for text, one in zip(interface.inputs, entry.params, strict=True) if one.ndim}
        lines = [
            f"{name} = {self.unwrapped(name, name in interface.updates or given[name].name in entry.writes)}"
            for name in interface.arguments
            if name in given
        ]
        first = interface.result if interface.result[:3] in ("", "{0}") else f"({interface.result})"
        self.interface = dataclasses.replace(
            interface, result=", ".join(filter(None, [first, *interface.updates]))
        )
        header, *rest = super().wrapper(entry)
        self.interface = interface
        return [header, *indented(lines), *rest]
