"""A real Dask scheduler and workers on loopback, started as the docs say."""

import contextlib
import json
import os
import signal
import subprocess
import sys

from harness import wait_until

LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]


class DaskCluster(contextlib.AbstractContextManager):
    def __init__(self, folder, *flags, env=None):
        self.folder, self.file, self.started = folder, folder / "scheduler.json", []
        self.env = {"NPBENCH_CACHE": str(folder / "cache")} | (env or {})
        self.scheduler = self._start("scheduler", "--port", "0", *flags)
        wait_until(lambda: self.file.exists() and self.file.read_text().endswith("}"))
        self.address = json.loads(self.file.read_text())["address"]

    def worker(self, *flags, env=None, under=()):
        process = self._start("worker", "--nthreads", "2", *flags, env=env, under=under)
        wait_until(lambda: "Registered to" in (self.folder / f"{len(self.started) - 1}.log").read_text())
        return process

    def _start(self, *arguments, env=None, under=()):
        command = [*under, sys.executable, "-m", "dask", *arguments, *LOOPBACK, "--scheduler-file", self.file]
        with open(self.folder / f"{len(self.started)}.log", "w") as log:
            environment = os.environ | self.env | (env or {})
            options = {"stdout": log, "stderr": log, "cwd": self.folder, "start_new_session": True}
            self.started.append(subprocess.Popen(command, env=environment, **options))
        return self.started[-1]

    def __exit__(self, *exception):
        for process in self.started:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
