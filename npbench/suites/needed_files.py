"""The files that benchmarks, models and frameworks need in order to run elsewhere, found without running any."""

import ast
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from npbench.records import BenchmarkSpec, FrameworkSpec, ModelSpec, Subject
from npbench.suites.benchmark import Benchmark
from npbench.suites.importing import PACKAGE

# Besides hidden files and folders. Code that runs is exempt: `secret_sharing.py` may be a kernel.
_PRIVATE = """
    *.pyc *.nbi *.nbc *~ *.db *.db-* *.db.* *.sqlite *.sqlite3
    *.env *.pem *.key *.p12 *.pfx *.jks *.kdbx *.keytab id_rsa* id_dsa* id_ecdsa* id_ed25519*
    *secret* *credential* *password* passwd netrc token token.* *[_-]token *[_-]token.* *api[_-]key* *apikey*
""".split()
_PRIVATE_FOLDERS = ("__pycache__", "node_modules", "secrets", "credentials")


def needed(subjects: Iterable[Subject], frameworks: Iterable[FrameworkSpec]) -> dict[Path, list[Path]]:
    """From each root, a suite's folder or a script's, to the files under it, as absolute paths.

    They are descriptors, references, initialisers, the ports for these frameworks, class files, the modules that
    any of those import, the files that they name in a string, and data beside the kernels. Hidden files, caches,
    databases and files named like secrets are left out.
    """
    frameworks = list(frameworks)
    found: dict[Path, set[Path]] = defaultdict(set)
    own_classes = False
    for framework in frameworks:
        root, classes = Path(framework.root), _class_files(framework)
        own_classes |= bool(classes) or ":" in framework.info["class"]
        found[root] |= {root / "suite.json", root / "framework_info" / f"{framework.name}.json"}
        found[root].add(Path(framework.descriptor))
        found[root] |= _reached(classes, root, [root / "benchmarks", root / "npbench" / "benchmarks"])
    for spec in subjects:
        root, kernels = root_of(spec), Path(spec.folder)
        if isinstance(spec, ModelSpec) or spec.script:
            names = (
                spec.files if isinstance(spec, ModelSpec) else _ports(Benchmark.from_spec(spec), frameworks)
            )
            named = [Path(os.path.normpath(kernels / name)) for name in names]
            found[root] |= _reached([Path(spec.definition), *_unfolded(named)], root, [kernels])
            found[root] |= {root / "suite.json"} if root != kernels else set()
            continue
        found[root].add(root / "bench_info" / f"{spec.name}.json")
        folders = [kernels, *map(Path, spec.extensions)]
        roots = [_suite_of(folder) for folder in folders]
        reached = set()
        for folder, suite in zip(folders, roots, strict=True):
            reached |= _reached(_beside(spec, folder, frameworks, own_classes), suite, folders)
        for suite in roots:  # A port in one suite may import a helper of the suite that it extends.
            found[suite] |= reached | {suite / "suite.json"}
    kept = {root: sorted(path for path in paths if shareable(path, root)) for root, paths in found.items()}
    return {root: paths for root, paths in kept.items() if paths}


def root_of(spec: Subject) -> Path:
    """The folder of a benchmark's or a model's suite; for a script, the folder that it is in."""
    folder = Path(spec.folder)
    if isinstance(spec, ModelSpec):
        return folder.parent if folder.name == "model_info" else folder
    return folder if spec.script else _suite_of(folder)


def imported(path: Path) -> set[str]:
    """The top-level names of what a Python file imports absolutely."""
    return {name.partition(".")[0] for level, name in _imports(_nodes(path)) if not level}


def _suite_of(kernels: Path) -> Path:
    checkout = kernels.parent.name == "npbench" and not (kernels.parent / "bench_info").is_dir()
    return kernels.parents[1] if checkout else kernels.parent


def _class_files(framework: FrameworkSpec) -> list[Path]:
    location, _, name = framework.info["class"].rpartition(":")
    if location:
        return [Path(os.path.normpath(Path(framework.root, location)))] if location.endswith(".py") else []
    # An NPBench checkout keeps its classes here, and they import each other.
    paths = sorted(Path(framework.root, "npbench", "infrastructure").glob("[!_]*.py"))
    return paths if any(f"class {name}(".encode() in path.read_bytes() for path in paths) else []


def _ports(bench: Benchmark, frameworks: Sequence[FrameworkSpec]) -> list[Path]:
    return [
        path
        for framework in frameworks
        for path, _ in bench.port_files(framework.info["postfix"], tuple(framework.longer_postfixes))
    ]


def _beside(
    spec: BenchmarkSpec, kernels: Path, frameworks: Sequence[FrameworkSpec], own_classes: bool
) -> list[Path]:
    """A benchmark's folder without other frameworks' ports, unless a class may look for ports in its own way."""
    bench = Benchmark.from_spec(spec)
    wanted = {bench.reference_path, *_ports(bench, frameworks)}

    def belongs(path: Path) -> bool:
        if path.suffix == ".py" and path.name.startswith(f"{spec.info['module_name']}_"):
            return own_classes or path in wanted
        return path == bench.initialiser_path or not _private_name(path.name)

    found = filter(belongs, _walk(kernels / spec.info["relative_path"]))
    return [Path(os.path.normpath(path)) for path in found]


def _unfolded(paths: Iterable[Path]) -> list[Path]:
    return [file for path in paths for file in (_walk(path) if path.is_dir() else [path])]


def _walk(top: Path) -> Iterator[Path]:
    for folder, below, names in os.walk(top):
        environment = "pyvenv.cfg" in names
        if environment or (folder != str(top) and any(name.endswith("_numpy.py") for name in names)):
            below.clear()  # The second is another benchmark's.
            continue
        below[:] = [name for name in below if not _private_folder(name)]
        yield from (Path(folder, name) for name in names)


def _reached(starts: Iterable[Path], root: Path, kernels: Sequence[Path]) -> set[Path]:
    found: set[Path] = set()
    waiting = list(starts)
    while waiting:
        path = waiting.pop()
        if path in found or not os.path.isfile(path):
            continue
        found.add(path)
        if path.suffix == ".py":
            nodes = _nodes(path)
            waiting += _modules(nodes, path, kernels)
            waiting += _mentioned(nodes, [path.parent, root])
    return found


def _nodes(path: Path) -> list[ast.AST]:
    try:
        return list(ast.walk(ast.parse(path.read_bytes())))
    except (OSError, SyntaxError, ValueError, RecursionError):  # The worker will say what is wrong with it.
        return []


def _imports(nodes: Iterable[ast.AST]) -> Iterator[tuple[int, str]]:
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from ((0, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((node.level, f"{node.module or ''}.{alias.name}") for alias in node.names)


def _modules(nodes: Iterable[ast.AST], path: Path, kernels: Sequence[Path]) -> Iterator[Path]:
    for level, name in _imports(nodes):
        for module in path.parents[level - 1 : level] if level else (path.parent, *kernels):
            for part in filter(None, name.removeprefix(PACKAGE).split(".")):
                module /= part
                yield from (module.with_name(f"{part}.py"), module / "__init__.py")


def _mentioned(nodes: Iterable[ast.AST], folders: Sequence[Path]) -> Iterator[Path]:
    """What the strings might be paths of, alone or as in `HERE / "data" / "grid.npy"`."""
    texts = {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    names = [text for text in texts if 0 < len(text) < 256 and text.isprintable()]
    below = [folder / name for folder in folders for name in names if os.path.isdir(folder / name)]
    return (Path(os.path.normpath(folder / name)) for folder in {*folders, *below} for name in names)


def shareable(path: Path, root: Path) -> bool:
    """Whether it is a file under `root` that is no cache, database or secret."""
    if not (path.is_relative_to(root) and os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    if any(map(_private_folder, path.relative_to(root).parts[:-1])):
        return False
    names = [path.name, *([path.resolve().name] if path.is_symlink() else [])]
    if any(name.startswith(".") for name in names):
        return False
    code = path.suffix == ".py" or path.parent.name.endswith("_info") and path.suffix == ".json"
    return code or not any(map(_private_name, names))


def _private_name(name: str) -> bool:
    return any(fnmatchcase(name.lower(), pattern) for pattern in _PRIVATE)


def _private_folder(name: str) -> bool:
    return name.startswith(".") or name in _PRIVATE_FOLDERS or name.endswith(".pending")
