#!/usr/bin/env python3
"""Replay a project's merged pull requests, and count those that the gate stops for what a rebase would land.

    pull_requests.py --program target/release/countersign --last 300 PATH/TO/CLONE

Every path is exempt, so only the shape of each branch can block it. Each pull request is judged as it was merged, and
again after "Update branch", a clean merge of its base. The clone gains those merge commits, and no ref.
"""

import argparse
import hashlib
import json
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

POLICY = b'schema = 1\nrepository = "example/replay"\nexempt_paths = ["**"]\n'
IDENTITY = ("-c", "user.name=Replay", "-c", "user.email=replay@example.com")


def git(clone: Path, *arguments: str) -> str | None:
    """Return what git printed, or None if it failed."""
    done = subprocess.run(["git", "-C", clone, *IDENTITY, *arguments], capture_output=True, text=True, check=False)
    return done.stdout.strip() if done.returncode == 0 else None


def updated(clone: Path, base: str, head: str) -> str | None:
    """Return a merge of the base into the head, unless there is nothing to merge or it conflicts."""
    if git(clone, "merge-base", "--is-ancestor", base, head) is not None:
        return None
    tree = git(clone, "merge-tree", "--write-tree", head, base)
    return tree and git(clone, "commit-tree", "-p", head, "-p", base, "-m", "Update branch", tree)


def answer(command: list[str], clone: Path, base: str, head: str) -> str:
    """Return "passed", or the code of the first finding."""
    done = subprocess.run([*command, "--base", base, "--head", head], cwd=clone, capture_output=True, check=False)
    if done.returncode != 1:
        return "passed" if done.returncode == 0 else "could not judge"
    return str(json.loads(done.stdout)["findings"][0]["code"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--program", type=Path, required=True)
    parser.add_argument("--last", type=int, default=300, help="how many pull requests")
    args = parser.parse_args()
    merges = git(args.clone, "log", "--first-parent", "--merges", "--format=%P", "-E", f"-{args.last}",
                 r"--grep=^Merge pull request|\(#[0-9]+\)$") or ""
    counts: Counter[tuple[str, str]] = Counter()
    with tempfile.NamedTemporaryFile() as policy:
        policy.write(POLICY)
        policy.flush()
        command = [str(args.program.resolve()), "merge-check", "--format", "json", "--policy", policy.name,
                   "--policy-sha256", hashlib.sha256(POLICY).hexdigest()]
        for base, head, *_ in map(str.split, merges.splitlines()):
            for form, tip in (("as merged", head), ("updated", updated(args.clone, base, head))):
                if tip:
                    found = answer(command, args.clone, base, tip)
                    counts[form, found] += 1
                    if found == "rebase-differs":
                        print(f"stopped, {form}: --base {base} --head {tip}")
    for (form, found), count in sorted(counts.items()):
        print(f"{form:10} {found:20} {count}")


if __name__ == "__main__":
    main()
