#!/usr/bin/env python3
"""Time Countersign beside AtipSpec 0.3.1 and plain git, on the same repository and change.

    python3 -m venv ../peer && ../peer/bin/pip install atipspec==0.3.1
    compare.py --countersign target/release/countersign --atipspec ../peer/bin/atipspec --work ../fixtures medium

The peer's fixture is kept in --work between runs; Countersign's is rebuilt each time. Building the large
ones takes minutes. Exits 1 if a target is missed. These are three shapes only: tune on others too.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

import base_repo
from base_repo import FEATURE_BRANCH, MAIN_BRANCH, commit_all, git
from documents import requirement_groups, requirements_and_plan, verdicts, write_lines

SIZES = {
    "small": {"files": 200, "commits": 50, "criteria": 5, "changed": 5},
    "medium": {"files": 10_000, "commits": 2_000, "criteria": 50, "changed": 50},
    "large": {"files": 100_000, "commits": 20_000, "criteria": 200, "changed": 500},
}
MERGE_CHECK_TARGET = {"small": 50, "medium": 100, "large": 200}  # times faster than the peer
OTHER_TARGETS = {"check": 30, "report": 20, "status": 10, "approval-subject": 5, "approve": 5}
FLOOR_TARGET = 2.5  # merge-check over `git diff-tree`, at the large size
SLUG = "feature"

Command = tuple[Path, list[str]]


def run(cwd: Path, argv: list[str]) -> str:
    done = subprocess.run(argv, cwd=cwd, env=base_repo.git_environment(), stdin=subprocess.DEVNULL,
                          capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(argv[:3])} exited {done.returncode}\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout


def peer_commands(atipspec: str, out: Path, size: dict[str, int]) -> dict[str, Command]:
    if not (out / "commands.json").exists():
        shutil.rmtree(out, ignore_errors=True)
        options = [f"--{name}={value}" for name, value in size.items()]
        run(out.parent, [sys.executable, str(Path(__file__).with_name("peer_atipspec.py").resolve()),
                         "--atipspec", atipspec, "--out", str(out), *options])
    listed = json.loads((out / "commands.json").read_text(encoding="utf-8"))["commands"]
    return {entry["name"]: (Path(entry["cwd"]), entry["argv"]) for entry in listed}


def write_policy(out: Path) -> list[str]:
    """Enrol one key per role and return the options that name and pin the policy."""
    lines = ["schema = 1", 'version = "bench-1"', 'repository = "example/bench"']
    for role in ("product", "engineering", "qa", "ci"):
        run(out, ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", role])
        key = (out / f"{role}.pub").read_text(encoding="utf-8").strip()
        lines += ["[[signers]]", f'identity = "{role}"', f'roles = ["{role}"]', f'public_key = "{key}"']
    policy = out / "policy.toml"
    write_lines(policy, lines)
    return ["--policy", str(policy), "--policy-sha256", hashlib.sha256(policy.read_bytes()).hexdigest()]


def write_delivery(repo: Path, criteria: int) -> None:
    requirements, plan = requirements_and_plan(criteria)
    delivery = repo / ".countersign/deliveries" / SLUG
    delivery.mkdir(parents=True)
    (repo / ".countersign/specs").mkdir(exist_ok=True)
    write_lines(repo / ".countersign/specs/bench.md", ["# bench", "", *requirements])
    write_lines(delivery / "plan.md", plan)
    write_lines(delivery / "spec.md", [
        "---", "title: Numbered features", "capability: bench", "owner: author",
        f"requirements: [{', '.join(requirement_groups(criteria))}]", "---", "",
        "# Numbered features", "", "## Intent", "", "A caller invokes feature 1 and receives the number 1."])


def our_commands(tool: str, out: Path, size: dict[str, int]) -> dict[str, Command]:
    """Take the base repository through the signed chain and list the commands to time."""
    shutil.rmtree(out, ignore_errors=True)
    repo = out / "repo"
    base_repo.build_base(repo, size["files"], size["commits"])
    policy = write_policy(out)

    def argv(*args: str) -> list[str]:
        return [tool, *args, *policy]

    def subject(*args: str) -> str:
        return str(json.loads(run(repo, argv(*args, "--format", "json")))["subject"])

    def approve(phase: str, role: str, *more: str) -> list[str]:
        return argv("approve", SLUG, phase, "--key", str(out / role),
                    "--subject", subject("approval-subject", SLUG, phase), *more)

    run(repo, [tool, "init", "--name", "Bench"])
    commit_all(repo, "Adopt Countersign")
    git(repo, "switch", "--quiet", "--create", FEATURE_BRANCH)
    write_delivery(repo, size["criteria"])
    base_repo.apply_feature(repo, size["files"], size["changed"])
    commit_all(repo, "Implement the feature")
    base_repo.write_junit(out / "junit.xml", size["criteria"])
    run(repo, approve("spec", "product", "--owner", "author"))
    run(repo, approve("plan", "engineering"))
    run(repo, argv("verify", SLUG))
    run(repo, argv("attest", SLUG, "--key", str(out / "ci"), "--run-url", "https://ci.example.com/runs/1"))
    write_lines(out / "review.md", ["---", f"subject: {subject('review', SLUG)}", "reviewer: reviewer",
                                    "isolated: true", "---", "", *verdicts(size["criteria"])])
    run(repo, argv("review", SLUG, "--record", str(out / "review.md")))
    run(repo, approve("acceptance", "qa"))
    base_repo.settle(repo)
    return {name: (repo, command) for name, command in {
        "merge-check": argv("merge-check", "--base", MAIN_BRANCH),
        "check": argv("check", SLUG),
        "report": argv("report", SLUG, "--format", "html", "--out", str(out / "report.html")),
        "status": argv("status"),
        "approval-subject": argv("approval-subject", SLUG, "acceptance"),
        "approve": approve("acceptance", "qa"),
    }.items()}


def median_ms(command: Command) -> float:
    """Median wall time after one warm-up: at least 3 runs, then more for up to a second."""
    run(*command)
    times: list[float] = []
    while len(times) < 3 or (sum(times) < 1 and len(times) < 31):
        start = time.perf_counter()
        run(*command)
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for option in ("--countersign", "--atipspec", "--work"):
        parser.add_argument(option, type=lambda text: Path(text).absolute(), required=True)
    parser.add_argument("size", choices=SIZES)
    parser.add_argument("commands", nargs="*", help="time only these")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    peer = peer_commands(str(args.atipspec), args.work / f"atipspec-{args.size}", SIZES[args.size])
    ours = our_commands(str(args.countersign), args.work / f"countersign-{args.size}", SIZES[args.size])

    targets = {"merge-check": MERGE_CHECK_TARGET[args.size], **OTHER_TARGETS}
    summary, missed = [], False
    for name in args.commands or ours:
        our_ms, peer_ms = median_ms(ours[name]), median_ms(peer[name])
        print(f"{name:17} countersign {our_ms:8.1f} ms   atipspec {peer_ms:9.1f} ms")
        summary.append(f"{name} {peer_ms / our_ms:.1f}x/{targets[name]}")
        missed |= peer_ms / our_ms < targets[name]
        if name == "merge-check" and args.size == "large":
            over_floor = our_ms / median_ms(peer["floor-diff-tree"])
            summary.append(f"{over_floor:.1f}x git/{FLOOR_TARGET}")
            missed |= over_floor > FLOOR_TARGET
    # The peer's `approve` rewrites a tracked file.
    git(peer["approve"][0], "restore", ".")
    print(f"{args.size}, measured/target: {', '.join(summary)}")
    sys.exit(missed)


if __name__ == "__main__":
    main()
