"""Running a command, and measuring what it costs."""

from __future__ import annotations

import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import base_repo

HEAP_CAPS_MB = (16, 24, 32, 48, 64, 96, 128, 150, 200, 300, 400, 600, 1000, 1500, 2500, 5000)


@dataclass(frozen=True)
class Command:
    cwd: Path
    argv: list[str]
    exit_code: int = 0
    stdin: str = ""
    # Puts back what a run changed. It is not timed.
    undo: Callable[[], object] = lambda: None

    def attempt(self, before: Callable[[], None] | None = None) -> subprocess.CompletedProcess[str]:
        return subprocess.run(self.argv, cwd=self.cwd, env=base_repo.git_environment(), input=self.stdin,
                              capture_output=True, text=True, check=False, preexec_fn=before)

    def run(self) -> str:
        done = self.attempt()
        if done.returncode != self.exit_code:
            sys.exit(f"{' '.join(self.argv[:4])} exited {done.returncode}\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
        return done.stdout

    def once_ms(self) -> float:
        start = time.perf_counter()
        self.run()
        elapsed = time.perf_counter() - start
        self.undo()
        return elapsed * 1000

    def median_ms(self) -> float:
        return medians_ms(self)[0]

    def heap_mb(self) -> int:
        """The lowest cap on its private, writable memory that it runs under. Mapped packs do not count; stacks do."""
        def runs_under(megabytes: int) -> bool:
            limit = megabytes * 1_000_000
            return self.attempt(lambda: resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))).returncode == self.exit_code

        return next(filter(runs_under, HEAP_CAPS_MB))


def medians_ms(*commands: Command) -> list[float]:
    """Median wall times after one warm-up: at least 3 runs, then more for up to a second. The commands take turns."""
    for command in commands:
        command.once_ms()
    rounds: list[list[float]] = []
    while len(rounds) < 3 or (sum(map(sum, rounds)) < 1000 * len(commands) and len(rounds) < 31):
        rounds.append([command.once_ms() for command in commands])
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def evict(place: Path) -> None:
    """Takes a file, or a folder's files, out of the page cache."""
    os.sync()
    for path in filter(Path.is_file, [place, *place.rglob("*")]):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def absolute(text: str) -> Path:
    return Path(text).absolute()
