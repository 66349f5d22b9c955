"""Runs a command, and measures it together with all its descendants."""

import contextlib
import os
import resource
import select
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

Environment = dict[str, str]


class TrialError(Exception):
    """A foreseen failure, with a message for the user."""


@dataclass
class Finished:
    status: int
    output: str
    cpu: float
    wall: float
    own_cpu: float  # of the first process's main thread alone
    peak_kib: int  # of the largest process
    timed_out: bool

    def or_fail(self, what: str) -> "Finished":
        if self.status != 0:
            raise TrialError(f"{what} failed with status {self.status}:\n{self.output[-2000:]}")
        return self


@dataclass
class Limits:
    """Keeps a broken program from taking the machine. The CPU limit holds for each process."""
    cpu_seconds: int
    wall_seconds: float

    def apply(self) -> None:
        for kind, limit in ((resource.RLIMIT_CPU, self.cpu_seconds), (resource.RLIMIT_CORE, 0),
                            (resource.RLIMIT_FSIZE, 1 << 28), (resource.RLIMIT_DATA, 1 << 31)):
            resource.setrlimit(kind, (limit, limit))


def run(words: Sequence[str | Path], folder: Path, environment: Environment | None = None,
        limits: Limits | None = None) -> Finished:
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(words, cwd=folder, env=os.environ | (environment or {}), stdin=subprocess.DEVNULL,
                                   stdout=log, stderr=log, process_group=0, preexec_fn=limits.apply if limits else None)
        handle = os.pidfd_open(process.pid)
        ended = []
        try:
            ended = select.select([handle], [], [], limits.wall_seconds if limits else None)[0]
            wall = time.perf_counter() - start
            own_cpu = int(Path(f"/proc/{process.pid}/schedstat").read_text().split()[0]) / 1e9
        finally:
            os.close(handle)
            if not ended:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGTERM)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        return Finished(process.returncode, log.read(1 << 26).decode(errors="replace"),
                        usage.ru_utime + usage.ru_stime, wall, own_cpu, usage.ru_maxrss, not ended)
