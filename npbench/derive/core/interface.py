"""The plain Python around a program: how the reference's arguments and result relate to the entry's flat ones."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Assumption:
    """`test` is Python in the reference's own arguments and `np`."""

    test: str
    text: str


@dataclass(frozen=True)
class Interface:
    """In a template, `{0}` is the entry's first result as the framework has it, and `{0:host}` as NumPy has it."""

    name: str
    #: The reference's parameters as Python, with their defaults, and just their names.
    signature: str
    arguments: tuple[str, ...]
    #: For each parameter of the entry, the Python that gets it from those arguments, such as `state["u"]`.
    inputs: tuple[str, ...]
    #: The template of the result; empty if there is none.
    result: str
    #: The arguments that the harness expects to be updated, in its order.
    updates: tuple[str, ...]
    assumptions: tuple[Assumption, ...]
    #: The docstring of the reference's module.
    doc: str = ""
    #: How many of the last `updates` a lowering added, since other values write to them. Only `drop_in` needs those.
    undeclared: int = 0
    #: For an input that is a copy, the Python for the memory that takes its new content; empty if none does.
    homes: Mapping[str, str] = field(default_factory=dict)
    #: The Python for each of the prologue's parameters, and the names among `inputs` that take its results.
    early_inputs: tuple[str, ...] = ()
    early_results: tuple[str, ...] = ()
    #: The templates of the statements that change the caller's lists, dicts and objects.
    after: tuple[str, ...] = ()
    #: Statements at the top level of the file that this Python needs.
    definitions: tuple[str, ...] = ()
    #: What a reader of the port's time should know, by a heading from `records.REMARKS`.
    remarks: Mapping[str, str] = field(default_factory=dict)

    def remarking(self, heading: str, text: str) -> "Interface":
        return replace(self, remarks={**self.remarks, heading: text})
