#!/usr/bin/env python3
"""Reproduce the figures of docs/performance.md: build the program, install the peers, and run each benchmark.

It needs ripgrep, Gitea, PyPI, about 10 GB of disk and half an hour. Exits 1 if a benchmark misses its target.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
from pathlib import Path

from measure import absolute

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
# Each peer has an environment of its own, so that neither slows the other's start.
PEERS = {"atipspec": ["atipspec==0.3.1"], "kept": ["kept-cli", "pytest"]}
# The benchmarks that need packages themselves, and run in an environment that has them.
NEEDS = {"desk": ["cryptography"]}
# A benchmark's arguments after the program's path, once for each time that it runs.
BENCHMARKS: dict[str, list[list[str]]] = {
    "compare": [["{work}", "{atipspec}/bin/atipspec", size] for size in ("small", "medium", "large")],
    "age": [["{work}"]],
    "hook": [["{work}"]],
    "shapes": [["{work}"]],
    "carrying": [["{work}"]],
    "versions": [["{work}"]],
    "commands": [["{work}"]],
    "history": [["{release}/examples/sign_deliveries"]],
    "inbox": [[]],
    "desk": [["{release}/examples/sign_deliveries", "{work}"]],
    "live": [[]],
    "worktree": [["{work}"]],
    "tracing": [[]],
    "strength": [["{kept}"]],
}


def install(venv: Path, packages: list[str]) -> None:
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    subprocess.run([venv / "bin/pip", "install", "--quiet", "--disable-pip-version-check", *packages], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmarks", nargs="*", help=f"any of {', '.join(BENCHMARKS)}; by default all")
    parser.add_argument("--work", type=absolute, default=ROOT / "target/bench", help="where fixtures are kept")
    args = parser.parse_args()
    if unknown := set(args.benchmarks) - set(BENCHMARKS):
        parser.error(f"there is no benchmark named {', '.join(unknown)}")
    subprocess.run(["cargo", "build", "--locked", "--release", "--target-dir", "target", "--bins", "--example",
                    "sign_deliveries"], cwd=ROOT, check=True)
    places = {"work": args.work, "release": ROOT / "target/release", **{peer: args.work / f"venv-{peer}" for peer in PEERS | NEEDS}}
    for peer, packages in (PEERS | NEEDS).items():
        install(places[peer], packages)

    failed = []
    for name in args.benchmarks or BENCHMARKS:
        for arguments in BENCHMARKS[name]:
            print(f"\n== {name}", *(word for word in arguments if "{" not in word), flush=True)
            argv = [HERE / f"{name}.py", places["release"] / "countersign", *(word.format(**places) for word in arguments)]
            python = places[name] / "bin/python" if name in NEEDS else sys.executable
            if subprocess.run([python, *argv], check=False).returncode:
                failed.append(name)
    sys.exit(f"\nFailed, or missed a target: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
