"""An optimisation pass for derived ports. Importing this imports Pythran."""

from typing import Any

from pythran.optimizations import FastGExpr


class NoOverlap(FastGExpr):
    """Drops Pythran's check for overlap from assignments to slices, for which it compiles each of them twice.

    The translation has evaluated every right side that may overlap its target.
    """

    def may_alias(self, gexpr: Any, value: Any) -> bool:
        return False
