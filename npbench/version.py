"""Which npbench this is: its version, and a digest of its code, which also changes between releases."""

import hashlib
import os
from pathlib import Path

VERSION = "0.1.0"
PACKAGE = Path(__file__).resolve().parent


def harness_digest() -> str:
    found = hashlib.sha256()
    for folder, below, names in os.walk(PACKAGE):
        below[:] = sorted(set(below) - {"builtin", "__pycache__"})
        for name in sorted(names):
            if name.endswith(".py"):
                with open(os.path.join(folder, name), "rb") as file:
                    found.update(file.read())
    return found.hexdigest()[:16]
