#!/usr/bin/env python3
"""Time the gate on awkward shapes, each at a tenth of its size and at the whole.

It needs about 4 GB in WORK. Exits 1 if ten times the size takes far more than ten times as long.
"""

from __future__ import annotations

import argparse
import random
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import base_repo
from base_repo import FEATURE_BRANCH, MAIN_BRANCH, git
from chain import SIZES, Chain
from measure import Command, absolute, evict, medians_ms

SMALL = SIZES["small"]
# Linear, with room for noise and for data that outgrows the processor's caches.
MOST_GROWTH = 15
TIMED = ("merge-check", "approve", "report")


def changed_files(chain: Chain, count: int) -> Chain:
    return chain.build({**SMALL, "files": count, "changed": count})


def blob(chain: Chain, megabytes: int) -> Chain:
    def write(repo: Path) -> None:
        # Noise does not compress, so trying hard would only slow the fixture.
        git(repo, "config", "core.compression", "1")
        noise = random.Random(1)
        with (repo / "src/large.bin").open("wb") as file:
            file.writelines(noise.randbytes(1_000_000) for _ in range(megabytes))

    def pack(repo: Path) -> None:
        # Only the commit is judged, so the disk need not hold a third copy.
        (repo / "src/large.bin").unlink()
        base_repo.settle(repo)

    return chain.build(SMALL, on_branch=write, finish=pack)


def one_folder(chain: Chain, count: int) -> Chain:
    def fill(repo: Path) -> None:
        (repo / "src/flat").mkdir()
        for number in range(count):
            (repo / f"src/flat/file{number}.txt").write_text(f"{number % 100}\n", encoding="utf-8")

    def edit(repo: Path) -> None:
        for name in ("file0.txt", f"file{count - 1}.txt", "added.txt"):
            (repo / "src/flat" / name).write_text("edited\n", encoding="utf-8")

    return chain.build(SMALL, on_base=fill, on_branch=edit)


def criteria(chain: Chain, count: int) -> Chain:
    return chain.build({**SMALL, "criteria": count})


def like_large(files: int) -> dict[str, int]:
    return {name: value * files // SIZES["large"]["files"] for name, value in SIZES["large"].items()}


def loose_objects(chain: Chain, files: int) -> Chain:
    def unpack(repo: Path) -> None:
        packs = (repo / ".git/objects/pack").rename(repo.parent / "packs")
        for pack in packs.glob("*.pack"):
            with pack.open("rb") as file:
                subprocess.run(["git", "unpack-objects", "-q"], cwd=repo, stdin=file, check=True)
        shutil.rmtree(packs)

    return chain.build({**like_large(files), "commits": 50}, finish=unpack)


def cold_start(chain: Chain, files: int) -> Chain:
    return chain.build(like_large(files))


SHAPES: dict[str, tuple[Callable[[Chain, int], Chain], int]] = {
    "changed-files": (changed_files, 50_000),
    "blob-megabytes": (blob, 1_000),
    "files-in-a-folder": (one_folder, 100_000),
    "criteria": (criteria, 5_000),
    "loose-objects": (loose_objects, 100_000),
    "cold-start": (cold_start, 100_000),
}


def cold_ms(command: Command) -> float:
    """With the program and the repository out of the page cache. No fixture has a commit-graph."""
    def once() -> float:
        evict(command.cwd / ".git")
        evict(Path(command.argv[0]))
        return command.once_ms()

    return statistics.median(once() for _ in range(3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("countersign", "work"):
        parser.add_argument(name, type=absolute)
    parser.add_argument("shapes", nargs="*", help=f"any of {', '.join(SHAPES)}; by default all")
    args = parser.parse_args()
    missed = False
    for shape in args.shapes or SHAPES:
        build, size = SHAPES[shape]
        folders = ("medium", "large") if build is cold_start else (f"{shape}-tenth", shape)
        tenth, whole = (build(Chain(args.countersign, args.work / folder), count)
                        for folder, count in zip(folders, (size // 10, size), strict=True))
        print(f"{shape}: {size // 10:,} and {size:,}")
        diff = ("diff-tree", "-r", "--no-renames", MAIN_BRANCH, FEATURE_BRANCH)
        commands = [{**chain.gate_commands(), "git diff-tree": chain.git(*diff)} for chain in (tenth, whole)]
        for name in (*TIMED, "git diff-tree"):
            pair = [each[name] for each in commands]
            tenth_ms, whole_ms = map(cold_ms, pair) if build is cold_start else medians_ms(*pair)
            heap = f"   {pair[1].heap_mb()} MB of heap" if name == "merge-check" else ""
            print(f"  {name:13} {tenth_ms:7.1f} ms {whole_ms:8.1f} ms   {whole_ms / tenth_ms:4.1f} times{heap}")
            missed |= name in TIMED and whole_ms > MOST_GROWTH * tenth_ms
        if build is not cold_start:
            shutil.rmtree(tenth.out)
            shutil.rmtree(whole.out)
    sys.exit(missed)


if __name__ == "__main__":
    main()
