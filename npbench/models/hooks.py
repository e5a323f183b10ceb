"""Running the Python that manifests hold, so that an error names its manifest, hook and line."""

import ast
import os
import shlex
import sys
import textwrap
import traceback
import types
from collections.abc import Callable, Mapping
from typing import Any

from npbench.errors import Unavailable, one_line, shortened
from npbench.models.manifest import Hook
from npbench.suites.environments import MARKER

# By module, where the package has another name.
_PACKAGES = {
    "cv2": "opencv-python-headless",
    "PIL": "pillow",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "torchvision": "torchvision",
    "yaml": "PyYAML",
}
_VISION = ("cv2", "torchvision")  # They come with that extra of ours.


class Failure(Exception):
    """A model cannot be measured. The message is the whole reason."""

    def __str__(self) -> str:
        return shortened(super().__str__())


class Hooks:
    """Hooks in one shared namespace, which starts with `names`."""

    def __init__(self, hooks: Mapping[str, Hook], names: Mapping[str, Any]) -> None:
        self.hooks = hooks
        # A real module, because dataclasses, pickle and multiprocessing look a hook's definitions up in theirs.
        module = types.ModuleType("_".join(("npbench", *hooks, "hooks")))
        sys.modules[module.__name__] = module
        self.namespace = vars(module)
        self.namespace.update(names)
        for name, hook in hooks.items():
            self._guarded(name, _execute)(_source(hook), hook.file, self.namespace)
        for name in hooks:
            if not callable(self.namespace.get(name)):
                raise self.complaint(name, f'defines no function "{name}"')

    def function(
        self, name: str, default: Callable[..., Any] = lambda *arguments: None
    ) -> Callable[..., Any]:
        return self._guarded(name, self.namespace[name]) if name in self.hooks else default

    def complaint(self, name: str, text: str, line: int | None = None) -> Failure:
        hook = self.hooks[name]
        return Failure(f'{hook.file}: hook "{name}", line {line or hook.line}: {text}')

    def try_imports(self, name: str) -> None:
        """Import what a hook's function would once it is called."""
        if hook := self.hooks.get(name):
            imports: list[ast.stmt] = [
                statement
                for function in ast.parse(_source(hook)).body
                if isinstance(function, ast.FunctionDef) and function.name == name
                for statement in function.body
                if isinstance(statement, ast.Import | ast.ImportFrom)
            ]
            self._guarded(name, _execute)(ast.Module(imports, []), hook.file, {})

    def _guarded(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            try:
                return function(*arguments)
            except (Unavailable, Failure):
                raise
            except BaseException as error:  # `sys.exit` too
                traceback.print_exc()
                failure = self._located(name, error)
                if advice := _installing(error):
                    raise Unavailable(f"{failure}; {advice}") from error
                raise failure from error

        return call

    def _located(self, name: str, error: BaseException) -> Failure:
        """At the deepest line that is a manifest's, which may be in a helper that another hook defines."""
        places = [(frame.filename, frame.lineno or 0) for frame in traceback.extract_tb(error.__traceback__)]
        if isinstance(error, SyntaxError):
            places.append((error.filename or "", error.lineno or 0))
        for file, line in reversed(places):
            starts = [
                (hook.line, key)
                for key, hook in self.hooks.items()
                if hook.file == file and hook.line <= line
            ]
            if starts:
                owner = max(starts)[1]
                caller = f' (called from "{name}")' * (owner != name)
                return self.complaint(owner, one_line(error) + caller, line)
        return self.complaint(name, one_line(error))


def _source(hook: Hook) -> str:
    """With the lines above it left blank, so that Python's line numbers are the manifest's."""
    return "\n" * (hook.line - 1) + textwrap.dedent(hook.source)


def _execute(source: str | ast.Module, file: str, namespace: dict[str, Any]) -> None:
    exec(compile(source, file, "exec", dont_inherit=True), namespace)


def _installing(error: BaseException) -> str | None:
    """What to install, if that is the cure."""
    if isinstance(error, ModuleNotFoundError) and error.name and "." not in error.name:
        return _getting(error.name)
    if "torchvision::nms" in str(error):
        return "torchvision was built for another torch; install both with one pip command, from one index"
    return None


def _getting(module: str) -> str:
    package, pins = _PACKAGES.get(module, module), os.path.join(sys.prefix, MARKER)
    if os.path.isfile(pins):  # `doctor --install` made this environment, and pip must keep to its pins.
        return shlex.join([sys.executable, "-m", "pip", "install", package, "-r", pins])
    if module not in _PACKAGES:
        return f"install the package that provides it, usually: pip install {module}"
    return f"pip install {package}" + ", or pip install '.[vision]' in the clone" * (module in _VISION)
