"""Taking turns between processes. A lock ends with the process that holds it, however that ends."""

import contextlib
import fcntl
import os
from collections.abc import Callable, Iterator


@contextlib.contextmanager
def locked(
    path: str | os.PathLike[str], shared: bool = False, waiting: Callable[[], object] | None = None
) -> Iterator[None]:
    """Hold `path`, which is a folder or a file that is created if need be. `waiting` is called before a wait.

    A `shared` lock keeps out only those who want it alone. On NFS only a file can be locked.
    """
    descriptor = os.open(path, os.O_RDONLY if os.path.isdir(path) else os.O_RDWR | os.O_CREAT, 0o666)
    try:
        mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
        try:
            fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            if waiting:
                waiting()
            fcntl.flock(descriptor, mode)
        yield
    finally:
        os.close(descriptor)
