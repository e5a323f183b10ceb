"""The inputs and outputs that a manifest names in a graph."""

from collections.abc import Collection, Sequence

from npbench.errors import UsageError, shortened, suggestion


def chosen(side: str, named: Sequence[str], usual: Collection[str], known: Collection[str]) -> list[str]:
    """Those that are `named`, which must be `known`, or else the `usual` ones."""
    for name in named:
        if name not in known:
            hint = suggestion(name, known, f"its {side}s are {shortened(', '.join(usual))}")
            raise UsageError(f'the graph has no {side} "{name}"{hint}')
    if not (named or usual):
        raise UsageError(f'the graph has no obvious {side}; name it in the manifest, under "{side}s"')
    return list(named or usual)
