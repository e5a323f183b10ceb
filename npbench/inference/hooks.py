"""Running the Python that manifests hold, so that an error names its manifest, hook and line."""

import sys
import textwrap
import traceback
import types
from collections.abc import Callable, Mapping
from typing import Any

from npbench.errors import Unavailable, one_line
from npbench.inference.manifest import Hook


class Failure(Exception):
    """A model cannot be measured. The message is the whole reason."""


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
            # With the lines above it left blank, Python's line numbers are the manifest's.
            source = "\n" * (hook.line - 1) + textwrap.dedent(hook.source)
            self._guarded(name, self._define)(source, hook.file)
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

    def _define(self, source: str, file: str) -> None:
        exec(compile(source, file, "exec", dont_inherit=True), self.namespace)

    def _guarded(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            try:
                return function(*arguments)
            except (Unavailable, Failure):
                raise
            except BaseException as error:  # `sys.exit` too
                traceback.print_exc()
                raise self._located(name, error) from error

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
