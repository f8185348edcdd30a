#!/usr/bin/env python3
"""Time the gate on a new project and on one with many past deliveries and ledger records: age.py COUNTERSIGN"""

from __future__ import annotations

import argparse
import hashlib
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import base_repo
import compare

RECORDS_PER_DELIVERY = 5
# Bound before `build_aged` takes its place in the fixture's builder.
build_new = base_repo.build_base


def commit(branch: str, number: int, files: dict[str, str], parent: str = "") -> bytes:
    header = f"commit refs/heads/{branch}\ncommitter B <b@example.com> {1_700_100_000 + number} +0000\ndata 0\n{parent}"
    changes = (f"M 100644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items())
    return (header + "".join(changes)).encode()


def past(deliveries: int) -> Iterator[bytes]:
    """Closed folders in one commit, and a ledger commit for each record. The gate never opens another's records."""
    slugs = [f"past-{number}" for number in range(deliveries)]
    folders = {f".countersign/deliveries/{slug}/{name}.md": slug for slug in slugs for name in ("spec", "plan")}
    yield commit("main", 0, folders, "from refs/heads/main^0\n")
    for number in range(deliveries * RECORDS_PER_DELIVERY):
        slug, text = slugs[number // RECORDS_PER_DELIVERY], f"record {number}"
        shard, name = hashlib.sha256(slug.encode()).hexdigest(), hashlib.sha256(text.encode()).hexdigest()
        yield commit("countersign-ledger", number, {f"{shard[:2]}/{shard[2:4]}/{slug}/{name}.json": text})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("countersign", type=lambda text: str(Path(text).absolute()))
    parser.add_argument("--deliveries", type=int, default=20_000)
    arguments = parser.parse_args()

    def build_aged(repo: Path, files: int, commits: int) -> str:
        tip = build_new(repo, files, commits)
        subprocess.run(["git", "fast-import", "--quiet"], cwd=repo, input=b"".join(past(arguments.deliveries)), check=True)
        base_repo.git(repo, "reset", "--quiet", "--hard")
        return tip

    with tempfile.TemporaryDirectory() as scratch:
        new = compare.our_commands(arguments.countersign, Path(scratch, "new"), compare.SIZES["small"])
        base_repo.build_base = build_aged
        aged = compare.our_commands(arguments.countersign, Path(scratch, "aged"), compare.SIZES["small"])
        for name in ("merge-check", "approve"):
            new_ms, aged_ms = compare.median_ms(new[name]), compare.median_ms(aged[name])
            print(f"{name:12} new {new_ms:6.1f} ms   aged {aged_ms:6.1f} ms   {aged_ms / new_ms:.1f} times")


if __name__ == "__main__":
    main()
