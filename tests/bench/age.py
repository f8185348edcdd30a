#!/usr/bin/env python3
"""Time the gate on a new project, and on one with many past deliveries and ledger records.

Exits 1 if a target is missed.
"""

from __future__ import annotations

import argparse
import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import base_repo
from base_repo import FEATURE_BRANCH, MAIN_BRANCH, git
from chain import LEDGER, SIGNED, SIZES, SLUG, Chain
from measure import Command, absolute, medians_ms

DELIVERIES = 20_000
RECORDS_PER_DELIVERY = 5
# The last deliveries land one by one, so that their folder is at the end of a chain of deltas, as after many fetches.
LANDED_SINGLY = 240
TARGET = 1.5
TARGET_BLOCKED_MS = 100
TARGET_KB = 20


def commit(branch: str, number: int, files: dict[str, str], parent: str = "") -> bytes:
    header = f"commit refs/heads/{branch}\ncommitter B <b@example.com> {1_700_100_000 + number} +0000\ndata 0\n{parent}"
    changes = (f"M 100644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items())
    return (header + "".join(changes)).encode()


def past() -> Iterator[bytes]:
    """Closed folders, and a ledger commit for each record. They hold filler: the gate never opens another's records."""
    def folders(slugs: list[str]) -> dict[str, str]:
        return {f".countersign/deliveries/{slug}/{name}.md": slug for slug in slugs for name in ("spec", "plan")}

    slugs = [f"{'abcdefghijklmnopqrstuvwxyz'[number % 26]}-past-{number}" for number in range(DELIVERIES)]
    yield commit(MAIN_BRANCH, 0, folders(slugs[:-LANDED_SINGLY]), f"from refs/heads/{MAIN_BRANCH}^0\n")
    for number, slug in enumerate(slugs[-LANDED_SINGLY:], start=1):
        yield commit(MAIN_BRANCH, number, folders([slug]))
    for number in range(DELIVERIES * RECORDS_PER_DELIVERY):
        slug, text = slugs[number // RECORDS_PER_DELIVERY], f"record {number}"
        shard, name = hashlib.sha256(slug.encode()).hexdigest(), hashlib.sha256(text.encode()).hexdigest()
        yield commit(LEDGER, number, {f"{shard[:2]}/{shard[2:4]}/{slug}/{name}.json": text})


def add_past(repo: Path) -> None:
    subprocess.run(["git", "fast-import", "--quiet"], cwd=repo, input=b"".join(past()), check=True)
    git(repo, "reset", "--quiet", "--hard")
    git(repo, "tag", "past-ledger", LEDGER)


def blocked(chain: Chain) -> Command:
    """The same delivery, on a commit that CI has not attested."""
    if not git(chain.repo, "branch", "--list", "unattested"):
        git(chain.repo, "switch", "--quiet", "--create", "unattested")
        (chain.repo / base_repo.source_path(0)).write_text("EDITED = True\n", encoding="utf-8")
        base_repo.commit_all(chain.repo, "Edit it again")
        git(chain.repo, "switch", "--quiet", FEATURE_BRANCH)
    return chain.command("merge-check", "--base", MAIN_BRANCH, "--head", "unattested", exit_code=1)


def unsigned(chain: Chain) -> Command:
    """A delivery that nobody has signed, so that no signer has searched the ledger for it."""
    if not git(chain.repo, "branch", "--list", "unsigned"):
        git(chain.repo, "switch", "--quiet", "--create", "unsigned")
        git(chain.repo, "mv", f".countersign/deliveries/{SLUG}", ".countersign/deliveries/unsigned")
        base_repo.commit_all(chain.repo, "Rename it")
        git(chain.repo, "switch", "--quiet", FEATURE_BRANCH)
    return chain.command("merge-check", "--base", MAIN_BRANCH, "--head", "unsigned", exit_code=1)


def behind(chain: Chain) -> Command:
    """The same delivery, after another has landed on the base."""
    stream = commit("moved", 10**6, {".countersign/deliveries/later/spec.md": "later"}, f"from refs/heads/{MAIN_BRANCH}^0\n")
    subprocess.run(["git", "fast-import", "--quiet", "--force"], cwd=chain.repo, input=stream, check=True)
    return chain.command("merge-check", "--base", "moved")


def packed_kb(repo: Path, *revisions: str) -> float:
    """A pack that stands alone, so it also holds whole copies of the shared folders."""
    pack = subprocess.run(["git", "pack-objects", "--quiet", "--revs", "--stdout", "--delta-base-offset"], cwd=repo,
                          input="\n".join([*revisions, ""]).encode(), stdout=subprocess.PIPE, check=True)
    return len(pack.stdout) / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("countersign", "work"):
        parser.add_argument(name, type=absolute)
    args = parser.parse_args()
    cache = args.work / "state"
    os.environ["XDG_STATE_HOME"] = str(cache)
    os.environ.pop("CI", None)
    new = Chain(args.countersign, args.work / "new").build(SIZES["small"])
    aged = Chain(args.countersign, args.work / "aged").build(SIZES["small"], on_base=add_past)
    sizes = packed_kb(new.repo, SIGNED), packed_kb(aged.repo, SIGNED, "^past-ledger")
    print(f"A delivery packs to {sizes[0]:.1f} KB in a new ledger, and to {sizes[1]:.1f} KB in the aged one")
    missed = max(sizes) > TARGET_KB

    def forget() -> None:
        shutil.rmtree(cache, ignore_errors=True)

    forget()
    for name, command in {"with approvals": blocked(aged), "with no approval": unsigned(aged)}.items():
        in_ci_ms, first_ms = medians_ms(replace(command, argv=["env", "CI=true", *command.argv], undo=forget), replace(command, undo=forget))
        print(f"In a fresh aged clone, a merge-check that blocks {name} takes {in_ci_ms:.0f} ms in CI, and {first_ms:.0f} ms elsewhere")
        missed |= max(in_ci_ms, first_ms) > TARGET_BLOCKED_MS
    commands = [{**chain.gate_commands(), "merge-check, blocked": blocked(chain), "merge-check, behind": behind(chain)}
                for chain in (new, aged)]
    for name in commands[0]:
        new_ms, aged_ms = medians_ms(commands[0][name], commands[1][name])
        print(f"{name:21} new {new_ms:5.1f} ms   aged {aged_ms:6.1f} ms   {aged_ms / new_ms:.1f} times")
        missed |= aged_ms > TARGET * new_ms
    sys.exit(missed)


if __name__ == "__main__":
    main()
