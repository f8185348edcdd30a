#!/usr/bin/env python3
"""Time `status` and a local `check` against `git status`: worktree.py EXECUTABLE [REPOSITORY]

With no REPOSITORY it builds one of 100,000 files, in about 1 GB of temporary space. One that is given must be a
scratch copy with an open delivery named `feature`: a file in it is edited and staged, then restored.
Exits with 1 if the target is missed.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import base_repo
import documents
from chain import write_delivery
from tracing import compare

FILES = 100_000
CRITERIA = 10
UNTRACKED = 200
TARGET = 2
# A blocked `check` exits with 1, and has done the same work.
CHECK = '"$0" check feature; [ $? -le 1 ]'


def build(repo: Path) -> None:
    base_repo.build_base(repo, FILES, 10)
    base_repo.git(repo, "switch", "--quiet", "--create", "feature")
    write_delivery(repo, CRITERIA)
    base_repo.apply_feature(repo, FILES, 20)
    base_repo.commit_all(repo, "Implement the feature")
    base_repo.settle(repo)


def measure(state: str, executable: str, repo: Path) -> bool:
    subprocess.run([executable, "context", "feature"], cwd=repo, stdout=subprocess.DEVNULL, check=True)
    met = True
    for name, command in (("status", [executable, "status"]), ("check", ["sh", "-c", CHECK, executable])):
        ours, git = compare(command, ["git", "status"], repo)
        ratio = ours.wall / git.wall
        print(f"{state}, {name}: {ours}; git {git}\n  {ratio:.2f} times as long ({ours.cpu / git.cpu:.2f} by CPU)")
        met &= ratio <= TARGET
    return met


def bench(executable: str, repo: Path) -> bool:
    clean = measure("clean", executable, repo)
    edited = base_repo.source_path(0)
    with tempfile.TemporaryDirectory(dir=repo / "src") as folder:
        for number in range(UNTRACKED):
            documents.write_lines(Path(folder) / f"new{number}.py", [f"NUMBER = {number}"])
        documents.write_lines(repo / edited, ["EDITED = True"])
        base_repo.git(repo, "add", edited)
        dirty = measure(f"1 staged and {UNTRACKED} new files", executable, repo)
        base_repo.git(repo, "restore", "--staged", "--worktree", edited)
    return clean and dirty


def main(executable: str, repo: str | None = None) -> bool:
    executable = os.path.abspath(executable)
    if repo:
        return bench(executable, Path(repo))
    with tempfile.TemporaryDirectory() as folder:
        build(Path(folder) / "repo")
        return bench(executable, Path(folder) / "repo")


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:3]))
