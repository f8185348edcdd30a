#!/usr/bin/env python3
"""Time `inbox` over many branches, beside one `status` and git's own walk of the same branches.

    tests/bench/inbox.py target/release/countersign

Each branch left main at another commit. Four in five claim a delivery, and half of those have a signed spec.
Exits 1 if the inbox takes more than a second.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EXAMPLE = Path(__file__).resolve().parents[1] / "suite/support/example"
INTERACTIVE_MS = 1000


def run(repo: Path, *argv: str, stdin: str = "") -> str:
    environment = {"PATH": os.environ["PATH"], "HOME": str(repo.parent), "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.run(argv, cwd=repo, env=environment, input=stdin, stdout=subprocess.PIPE, text=True,
                          check=True).stdout


def commit(ref: str, mark: int, parent: int | None, files: dict[str, str]) -> str:
    """One commit, in the language of `git fast-import`."""
    lines = [f"commit {ref}", f"mark :{mark}", f"committer Dev <dev@example.com> {1_700_000_000 + mark} +0000",
             "data 4", "Work", *([f"from :{parent}"] if parent else [])]
    for path, text in files.items():
        lines += [f"M 100644 inline {path}", f"data {len(text.encode())}", text]
    return "\n".join(lines) + "\n"


def build(repo: Path, branches: int) -> list[int]:
    """Returns the numbers of the branches that claim a delivery."""
    run(repo, "git", "init", "--quiet", "--initial-branch=main")
    run(repo, "git", "remote", "add", "origin", "../nowhere.git")
    spec, plan, living = ((EXAMPLE / name).read_text(encoding="utf-8") for name in ("spec.md", "plan.md", "auth.md"))
    stream = [commit("refs/heads/main", 1, None, {f"src/m{n % 50}/f{n}.py": f"{n}\n" for n in range(2000)})]
    stream += [commit("refs/heads/main", n + 2, n + 1, {"NEWS": f"{n}\n"}) for n in range(branches)]
    claiming = [n for n in range(branches) if n % 5]
    for n in range(branches):
        files = {f"src/m{k}/new{n}.py": f"{n} {k}\n" for k in range(5)}
        if n in claiming:
            folder = f".countersign/deliveries/d{n}"
            files |= {f"{folder}/spec.md": spec, f"{folder}/plan.md": plan, ".countersign/specs/auth.md": living}
        stream.append(commit(f"refs/remotes/origin/b{n}", branches + n + 2, n + 1, files))
    run(repo, "git", "fast-import", "--quiet", stdin="".join(stream))
    return claiming


def write_policy(repo: Path) -> list[str]:
    lines = ["schema = 1", 'version = "1"', 'repository = "example/bench"']
    for role in ("product", "engineering", "qa", "ci"):
        run(repo, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", f"../{role}")
        key = (repo.parent / f"{role}.pub").read_text(encoding="utf-8").strip()
        lines += ["[[signers]]", f'identity = "{role}"', f'roles = ["{role}"]', f'public_key = "{key}"']
    policy = "\n".join(lines).encode()
    (repo.parent / "policy.toml").write_bytes(policy)
    return ["--policy", "../policy.toml", "--policy-sha256", hashlib.sha256(policy).hexdigest()]


def measure(repo: Path, *argv: str) -> tuple[float, float]:
    """Median wall time and mean CPU time of five runs, in milliseconds."""
    walls, before = [], sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    for _ in range(5):
        start = time.perf_counter()
        run(repo, *argv)
        walls.append(time.perf_counter() - start)
    return statistics.median(walls) * 1000, (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before) * 200


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("countersign", type=lambda text: str(Path(text).absolute()))
    parser.add_argument("--branches", type=int, default=500)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        repo = Path(folder, "repo")
        repo.mkdir()
        claiming = build(repo, args.branches)
        tool = [args.countersign, *write_policy(repo), "--format", "json"]
        inbox = [*tool, "inbox", "--key", "../product"]
        for item in json.loads(run(repo, *inbox))["waiting"][::2]:
            run(repo, *tool, "approve", item["delivery"], "spec", "--head", item["branch"], "--key", "../product",
                "--subject", item["subject"])
        run(repo, "git", "gc", "--quiet")
        waiting = len(json.loads(run(repo, *inbox))["waiting"])
        if waiting != len(claiming) // 2:
            sys.exit(f"the inbox holds {waiting}, not {len(claiming) // 2}")
        wall, cpu = measure(repo, *inbox)
        status, _ = measure(repo, *tool, "status", "--head", "origin/b1")
        git, _ = measure(repo, "git", "log", "--raw", "--remotes", "--not", "main")
    print(f"inbox, {args.branches} branches: {wall:.0f} ms ({cpu:.0f} ms of CPU), {waiting} waiting")
    print(f"{wall / status:.1f}x one status, {wall / git:.1f}x git log --raw over the same branches")
    sys.exit(wall > INTERACTIVE_MS)


if __name__ == "__main__":
    main()
