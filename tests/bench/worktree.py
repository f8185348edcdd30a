#!/usr/bin/env python3
"""Time `status` and a local `check` against `git status`, in the large repository: worktree.py EXECUTABLE WORK

Exits with 1 if the target is missed.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path

import base_repo
import documents
from chain import SIZES, Chain
from measure import absolute
from tracing import compare

UNTRACKED = 200
TARGET = 2
# A blocked `check` exits with 1, and has done the same work.
CHECK = '"$0" check feature; [ $? -le 1 ]'


def meets_target(state: str, executable: str, repo: Path) -> bool:
    subprocess.run([executable, "context", "feature"], cwd=repo, stdout=subprocess.DEVNULL, check=True)
    met = True
    for name, command in (("status", [executable, "status"]), ("check", ["sh", "-c", CHECK, executable])):
        ours, git = compare(command, ["git", "status"], repo)
        ratio = ours.wall / git.wall
        print(f"{state}, {name}: {ours}; git {git}\n  {ratio:.2f} times as long ({ours.cpu / git.cpu:.2f} by CPU)")
        met &= ratio <= TARGET
    return met


def bench(executable: str, repo: Path) -> bool:
    clean = meets_target("clean", executable, repo)
    edited = base_repo.source_path(0)
    with tempfile.TemporaryDirectory(dir=repo / "src") as folder:
        for number in range(UNTRACKED):
            documents.write_lines(Path(folder) / f"new{number}.py", [f"NUMBER = {number}"])
        documents.write_lines(repo / edited, ["EDITED = True"])
        base_repo.git(repo, "add", edited)
        dirty = meets_target(f"1 staged and {UNTRACKED} new files", executable, repo)
        base_repo.git(repo, "restore", "--staged", "--worktree", edited)
    return clean and dirty


if __name__ == "__main__":
    tool, work = map(absolute, sys.argv[1:])
    sys.exit(not bench(str(tool), Chain(tool, work / "large").build(SIZES["large"]).repo))
