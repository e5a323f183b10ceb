"""What is known of the sizes in the function that is being read, and what has to be assumed of its arguments."""

from npbench.derive.core import build
from npbench.derive.core import nodes as n
from npbench.derive.core.facts import Condition, Facts
from npbench.derive.core.sizes import Extent, Size, Symbol


class Sizes:
    """The example decides which assumption is worth making. Nothing is taken from it without being recorded."""

    def __init__(self) -> None:
        #: The parameters' lengths and integers; None where the caller's example does not say.
        self.parameters: dict[Symbol | Extent, int | None] = {}
        self.requires: tuple[Condition, ...] = ()
        #: What the tests of the enclosing branches and the statements so far have shown, and `requires`.
        self.facts = Facts()

    def example(self, size: Size) -> int | None:
        if any(self.parameters.get(leaf) is None for leaf in size.leaves()):
            return None
        try:
            return size.evaluate(lambda leaf: self.parameters[leaf] or 0)
        except ZeroDivisionError:
            return None

    def assume_at_most(self, left: Size | int, right: Size | int) -> bool:
        """Whether it is proved, or else follows from something about the parameters that is true of the example."""
        return self.assume(Condition(Size.of(right) - left))

    def assume(self, condition: Condition) -> bool:
        if self.facts.holds(condition):
            return True
        if condition.is_equality:
            size = next(
                (
                    one
                    for one in (condition.size, self.facts.canonical(condition.size))
                    if self._is_fixed(one)
                ),
                None,
            )
            worthwhile = size is not None and self.example(size) in (0, None)
        else:
            size = self.facts.extreme(
                condition.size, lambda leaf: leaf not in self.parameters, greatest=False
            )
            worthwhile = size is not None and (value := self.example(size)) is not None and value >= 0
        if size is None or not worthwhile:
            return False
        if not size.is_constant:
            self.requires += (Condition(size, condition.is_equality),)
            self.learn(self.requires[-1])
        return True

    def _is_fixed(self, size: Size) -> bool:
        return all(leaf in self.parameters for leaf in size.leaves())

    def pinned(self, size: Size) -> int | None:
        """The example's value of a size, which is assumed from now on; None if it depends on more than arguments."""
        for candidate in (size, self.facts.canonical(size)):
            if (value := self.example(candidate)) is not None:
                self.assume(Condition(candidate - value, is_equality=True))
                return value
        return None

    def pinned_flag(self, name: str) -> bool | None:
        """Likewise for a parameter that is True or False."""
        value = self.pinned(Size.of(Symbol(name)))
        return None if value is None else bool(value)

    def is_example(self, condition: Condition) -> bool:
        value = self.example(condition.size)
        return value is not None and (value == 0 if condition.is_equality else value >= 0)

    def learn(self, *conditions: Condition) -> None:
        self.facts = self.facts.plus(*conditions)

    def go_back(self, facts: Facts, changed: set[str]) -> None:
        """To what was known before a loop or a branch that may assign these variables."""
        fixed = {leaf.name for leaf in self.parameters}
        self.facts = facts.without(changed - fixed).plus(*self.requires)

    def needed(self) -> tuple[Condition, ...]:
        """`requires`, without what follows from the rest."""
        kept = list(self.requires)
        for condition in reversed(self.requires):
            others = [one for one in kept if one is not condition]
            kept = others if Facts(*others).holds(condition) else kept
        return tuple(kept)


def implied(test: n.Expr, outcome: bool) -> list[Condition]:
    """What is known of sizes once a test has had this outcome."""
    match test:
        case n.Map("logical_not", (inner,)):
            return implied(inner, not outcome)
        case n.Choose(first, second, n.Const(False)) if outcome:
            return implied(first, True) + implied(second, True)
        case n.Choose(first, n.Const(True), second) if not outcome:
            return implied(first, False) + implied(second, False)
        case n.Map(op, (left, right)) if op in build.COMPARISONS:
            if left.type.value is None or right.type.value is None:
                return []
            excess = left.type.value - right.type.value
            if op in ("equal", "not_equal"):
                return [Condition(excess, is_equality=True)] * (outcome == (op == "equal"))
            excess = (excess if op.startswith("greater") else -excess) - (not op.endswith("equal"))
            return [Condition(excess if outcome else -excess - 1)]
    return []
