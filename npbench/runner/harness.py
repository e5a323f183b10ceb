"""npbench's own code, whose version stays the same between releases though its derived ports may not."""

import hashlib
import os
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent.parent


def harness_digest() -> str:
    found = hashlib.sha256()
    for folder, below, names in os.walk(PACKAGE):
        below[:] = sorted(set(below) - {"builtin", "__pycache__"})
        for name in sorted(names):
            if name.endswith(".py"):
                with open(os.path.join(folder, name), "rb") as file:
                    found.update(file.read())
    return found.hexdigest()[:16]
