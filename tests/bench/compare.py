#!/usr/bin/env python3
"""Time Countersign beside AtipSpec 0.3.1 and plain git, on the same repository and change.

The fixtures are kept in WORK between runs; the large ones take minutes to build. Exits 1 if a target is missed.
"""

from __future__ import annotations

import argparse
import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path

from base_repo import git
from chain import SIZES, Chain
from measure import Command, absolute

MERGE_CHECK_TARGET = {"small": 110, "medium": 250, "large": 600}  # times faster than the peer
OTHER_TARGETS = {"check": 60, "report": 50, "status": 60, "approval-subject": 20, "approve": 12}
FLOOR_TARGET = 1.0  # merge-check over `git diff-tree`, at the large size


def peer_commands(atipspec: Path, out: Path, size: dict[str, int]) -> dict[str, Command]:
    if not (out / "commands.json").exists():
        shutil.rmtree(out, ignore_errors=True)
        options = [f"--{name}={value}" for name, value in size.items()]
        Command(out.parent, [sys.executable, str(Path(__file__).with_name("peer_atipspec.py").resolve()),
                             "--atipspec", str(atipspec), "--out", str(out), *options]).run()
    listed = json.loads((out / "commands.json").read_text(encoding="utf-8"))["commands"]
    return {entry["name"]: Command(Path(entry["cwd"]), entry["argv"]) for entry in listed}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("countersign", "work", "atipspec"):
        parser.add_argument(name, type=absolute)
    parser.add_argument("size", choices=SIZES)
    args = parser.parse_args()
    chain = Chain(args.countersign, args.work / args.size).build(SIZES[args.size])
    ours = chain.gate_commands()
    # Neither tool's `approve` is undone between runs, so each of ours has one more record to read.
    ours["approve"] = replace(ours["approve"], undo=lambda: None)
    peer = peer_commands(args.atipspec, args.work / f"atipspec-{args.size}", SIZES[args.size])

    missed = False
    for name, target in {"merge-check": MERGE_CHECK_TARGET[args.size], **OTHER_TARGETS}.items():
        our_ms, peer_ms = ours[name].median_ms(), peer[name].median_ms()
        print(f"{name:17} {our_ms:6.1f} ms   AtipSpec {peer_ms:8.1f} ms   {peer_ms / our_ms:5.1f} times (target {target})")
        missed |= peer_ms / our_ms < target
        if name == "merge-check" and args.size == "large":
            over_floor = our_ms / peer["floor-diff-tree"].median_ms()
            print(f"{'':17} {over_floor:.1f} times as long as git diff-tree, in {ours[name].heap_mb()} MB of heap")
            missed |= over_floor > FLOOR_TARGET
    chain.reset_ledger()
    # The peer's `approve` rewrites a tracked file.
    git(peer["approve"].cwd, "restore", ".")
    sys.exit(missed)


if __name__ == "__main__":
    main()
