"""The file of a port that was cut into stages: what the framework makes of those, and the Python that calls them."""

import dataclasses
from collections.abc import Sequence

from npbench.derive.core import nodes as n
from npbench.derive.printers import host
from npbench.derive.printers.port_file import PortPrinter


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
