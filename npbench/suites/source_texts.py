"""A file's text together with that of the suite's files that it imports, found without running any."""

import ast
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

from npbench.suites.importing import PACKAGE, package_root


def texts(paths: Iterable[Path], kernels: Path, anchor: Path | None = None) -> list[list[bytes]]:
    """As lines, so that the way they end does not count. With `anchor`, relative imports start from that file."""
    found: dict[Path, list[bytes]] = {}
    waiting = list(paths)
    while waiting:
        path = waiting.pop(0)
        if path not in found and path.is_file():
            text = path.read_bytes()
            found[path] = text.splitlines()
            waiting += _candidates(text, anchor or path, kernels)
    return list(found.values())


def _candidates(text: bytes, path: Path, kernels: Path) -> Iterator[Path]:
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError):  # The worker will say what is wrong with it.
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            level, names = 0, [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            level, names = (
                node.level,
                [node.module or "", *(f"{node.module or ''}.{one.name}" for one in node.names)],
            )
        else:
            continue
        roots = (
            [path.parents[min(level, len(path.parents)) - 1]] if level else [kernels, package_root(kernels)]
        )
        for root, name in itertools.product(roots, names):
            module = root.joinpath(*name.removeprefix(PACKAGE).split("."))
            yield from (module.with_name(f"{module.name}.py"), module / "__init__.py")
