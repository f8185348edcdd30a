#!/usr/bin/env python3
"""Time the pre-receive hook beside `merge-check`, on a small, a large and an aged repository."""

from __future__ import annotations

import argparse
import subprocess

from age import add_past, commit
from base_repo import FEATURE_BRANCH, MAIN_BRANCH, git
from chain import LEDGER, SIZES, Chain
from measure import Command, absolute, medians_ms

SETTINGS = [f'integration = "{MAIN_BRANCH}"', 'branches = ["release/*"]']


def pushes(chain: Chain) -> dict[str, Command]:
    def tip(revision: str) -> str:
        return git(chain.repo, "rev-parse", revision).strip()

    def push(old: str | None, new: str, branch: str, exit_code: int = 0) -> Command:
        line = f"{tip(old) if old else '0' * 40} {tip(new)} refs/heads/{branch}\n"
        return chain.command("hook", stdin=line, exit_code=exit_code)

    def branch(name: str, start: str, files: dict[str, str]) -> str:
        stream = commit(name, 10**7, files, f"from {tip(start)}\n")
        subprocess.run(["git", "fast-import", "--quiet", "--force"], cwd=chain.repo, input=stream, check=True)
        return name

    def on(parents: list[str], tree: str) -> str:
        return git(chain.repo, "commit-tree", "-m", "Land", *(f"-p{tip(it)}" for it in parents), tree).strip()

    direct = branch("direct", MAIN_BRANCH, {"news.txt": "news"})
    merge = on([MAIN_BRANCH, FEATURE_BRANCH], FEATURE_BRANCH + "^{tree}")
    return {
        "merge-check": chain.merge_check(),
        "another branch": push(None, FEATURE_BRANCH, "topic"),
        "a record": push(LEDGER, branch("recorded", LEDGER, {"ab/cd/other/record.json": "{}"}), LEDGER),
        "a merge commit": push(MAIN_BRANCH, merge, MAIN_BRANCH),
        "several commits": push(MAIN_BRANCH, on([FEATURE_BRANCH], FEATURE_BRANCH + "^{tree}"), MAIN_BRANCH),
        "a direct push, refused": push(MAIN_BRANCH, direct, MAIN_BRANCH, exit_code=1),
        "a new branch at the tip": push(None, MAIN_BRANCH, "release/new"),
        "a new branch, further back": push(None, f"{MAIN_BRANCH}~10", "release/new", exit_code=1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("countersign", "work"):
        parser.add_argument(name, type=absolute)
    parser.add_argument("shapes", nargs="*", default=["small", "large", "aged"])
    args = parser.parse_args()
    for shape in args.shapes:
        chain = Chain(args.countersign, args.work / f"hook-{shape}", SETTINGS)
        commands = pushes(chain.build(SIZES.get(shape, SIZES["small"]), on_base=add_past if shape == "aged" else None))
        times = medians_ms(*commands.values())
        for name, milliseconds in zip(commands, times, strict=True):
            print(f"{shape:6} {name:29} {milliseconds:7.1f} ms   {milliseconds / times[0]:.1f} times", flush=True)


if __name__ == "__main__":
    main()
