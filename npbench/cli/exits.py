"""How a command ends: with an exit code and one line, whatever happens to its output and whenever Ctrl-C comes."""

import _thread
import io
import os
import signal
import sys
import threading
from collections.abc import Callable
from typing import Any

from npbench.errors import UsageError

INTERRUPTED = 130
CLOSED_PIPE = 141


def code_of(command: Callable[[], int]) -> int:
    """A command's exit code, with no traceback for what is the user's to mend."""
    try:
        code = command()
        sys.stdout.flush()
        return code
    except (UsageError, OSError, MemoryError, KeyboardInterrupt) as error:
        return _report(error)


def as_program(command: Callable[[], int]) -> int:
    """`code_of` for a command that has the process to itself, with its streams and its signals."""
    output, interrupts = _Sink(1), []
    sys.stdout, sys.stderr = output.like(sys.stdout), _Sink(2).like(sys.stderr)

    def interrupt(*signalled: object) -> None:
        interrupts.append(signalled)
        raise KeyboardInterrupt

    def whole() -> int:
        try:
            code = command()
        except SystemExit as done:  # after --help
            if not isinstance(done.code, int):
                raise
            code = done.code
        except Exception:
            if interrupts:  # A library that is being imported passes it on as an error of its own.
                raise KeyboardInterrupt from None
            raise
        finally:
            if listening:  # Nothing is left to tidy up, so another one may end the process at once.
                signal.signal(signal.SIGINT, signal.SIG_DFL)
        sys.stdout.flush()
        if output.error is not None:
            raise output.error
        return code

    if listening := signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
        sys.unraisablehook = _interrupt_again
    return code_of(whole)


class _Sink(io.RawIOBase):
    """A standard stream that keeps its first error for the end, where nothing can swallow it or take it for its own."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = self.name = descriptor
        self.error: OSError | None = None

    def like(self, stream: Any) -> Any:
        if stream is None:  # It was closed from the start, and its number may be a file's by now.
            return open(os.devnull, "w", encoding="utf-8")
        eager = stream.line_buffering or stream.write_through
        return io.TextIOWrapper(io.BufferedWriter(self), stream.encoding, stream.errors, line_buffering=eager)

    def write(self, content: Any) -> int:
        try:
            return len(content) if self.error else os.write(self.descriptor, content)
        except OSError as error:
            self.error, error.filename = error, "standard output"
            return len(content)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self.descriptor

    def isatty(self) -> bool:
        return os.isatty(self.descriptor)


def _interrupt_again(unraisable: Any) -> None:
    """Python prints and drops a Ctrl-C that lands in a finaliser, and every import runs one."""
    if isinstance(unraisable.exc_value, KeyboardInterrupt):
        later = threading.Timer(0.01, _thread.interrupt_main)
        later.daemon = True
        later.start()
    else:
        sys.__unraisablehook__(unraisable)


def _report(error: BaseException) -> int:
    if isinstance(error, BrokenPipeError):  # as under `| head`
        return CLOSED_PIPE
    print(" ".join(_message(error).splitlines()), file=sys.stderr)
    return INTERRUPTED if isinstance(error, KeyboardInterrupt) else 2


def _message(error: BaseException) -> str:
    if isinstance(error, KeyboardInterrupt):
        return "; ".join(["interrupted", *getattr(error, "__notes__", ())])
    if isinstance(error, MemoryError):
        return "npbench ran out of memory; select fewer results, or free some memory"
    if not isinstance(error, OSError):
        return str(error)
    try:
        os.getcwd()
    except OSError:
        return "the current folder has been deleted; change to another"
    return f"{error.filename or 'npbench'}: {error.strerror or error}; fix that, and run the command again"
