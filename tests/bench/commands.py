#!/usr/bin/env python3
"""Time each command and each MCP tool on the small and the large repository, slowest first."""

from __future__ import annotations

import argparse
import json
import re
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from base_repo import FEATURE_BRANCH, MAIN_BRANCH, git
from chain import LEDGER, SIZES, SLUG, Chain
from documents import write_lines
from measure import Command, absolute

POLICY_BRANCH = "countersign-policy"
SPEC = ".countersign/specs/bench.md"
PROPOSAL = {"spec_hash": "0", "summary": "Number them", "non_goals": [], "steps": [
    {"description": "Return 1", "requirements": ["REQ-BENCH-001"], "tests": ["test_case_0001"], "paths": ["src"]}]}
# Each is a command line, and then its exit code if that is not 0. `..` holds the keys and the other inputs.
UNDER_POLICY = f"""
    inbox --key ../qa
    approval-subject {SLUG} spec
    reject {SLUG} acceptance --key ../qa --reason Wrong
    withdraw {SLUG} acceptance --key ../qa --reason Unsure
    sync
    new other --title Other --capability other --owner author
    verify {SLUG}
    review {SLUG}
    review {SLUG} --record ../review.md
    explain approval-stale
    decision --title Other
    task-done {SLUG} T1
    attest {SLUG} --key ../ci --run-url https://ci.example.com/runs/1
    deliver {SLUG} --key ../ci
    merge-check --base {MAIN_BRANCH} --head landed --stepwise
    history --from {MAIN_BRANCH} --to landed
    export --from {MAIN_BRANCH} --to landed --out ../export
    init
    install --client claude
    policy check
    policy pin
    policy diff ../policy.toml ../policy.toml
    enterprise-init
    doctor
    completions bash
    manual
    schema merge-check
    demo
    trace --junit ../junit.xml
    bind {SLUG}
    lint
    drift
    audit
    brief AC-BENCH-001 => 1
    parse ../junit.xml
    ids other
    spec-bind {SLUG} --file ../requirements.md
    reverse src/area00/pkg00/mod00 --prompt-only
    phase build {SLUG}
    context {SLUG}
    proposal-check --spec {SPEC} --proposal ../proposal.json => 1
    team
    initiative
    contract-pin
    pilot init trial --dir ../pilots
    pilot record trial --dir ../pilots --delivery {SLUG} --cohort countersign --lead-hours 1 --replace
    pilot report trial --dir ../pilots
    ledger list
    ledger show RECORD
    ledger repair
"""
# Under a published policy with an admin, on whose integration branch the delivery has landed.
GOVERNED = """
    policy publish
    policy trust PIN
    policy show
    policy log
    policy propose ../next.toml
    policy approve NEXT --key ../spare
    policy invite new@example.com --role qa --key ../spare
    doctor --base main
    approval-subject main ratification
    ratify main --key ../spare --reason Needed --subject STEP
    release landed --artifact ../junit.xml --key ../ci --out ../release.json
    verify-release ../release.json --artifact ../junit.xml
"""
WITHOUT_POLICY = f"""
    status
    proposal {SLUG}
    accept {SLUG} proposal --code CODE
    verify {SLUG}
    policy init --policy ../new.toml --repository example/bench
    policy enroll --policy ../edited.toml risk --role risk --key ../spare.pub
    policy rotate --policy ../edited.toml qa --key ../spare.pub
    policy revoke --policy ../edited.toml qa
"""
TOOLS: dict[str, dict[str, object]] = {
    "status": {},
    "criteria": {},
    "check": {"delivery": SLUG},
    "trace": {"junit": ["build/junit.xml"]},
    "proposal_check": {"spec": SPEC, "proposal": PROPOSAL},
    "remediation_brief": {"criterion": "AC-BENCH-001"},
    "verify": {"delivery": SLUG},
}


@contextmanager
def published(chain: Chain) -> Iterator[None]:
    """Gives the repository a remote, and a branch on which the delivery has landed."""
    repo, remote = chain.repo, chain.out / "origin.git"
    (chain.out / "proposal.json").write_text(json.dumps(PROPOSAL), encoding="utf-8")
    write_lines(chain.out / "requirements.md", ["### Requirement 1: Mail", "", "#### Acceptance Criteria", "",
                                                "1. WHEN asked THEN the system SHALL send 1 link"])
    if not (chain.out / "spare").exists():
        chain.make_key("spare")
    merge = git(repo, "commit-tree", "-m", "Land", "-p", MAIN_BRANCH, "-p", FEATURE_BRANCH, f"{FEATURE_BRANCH}^{{tree}}")
    git(repo, "clone", "--quiet", "--bare", "--shared", ".", str(remote))
    git(repo, "remote", "add", "origin", str(remote))
    git(repo, "fetch", "--quiet", "origin")
    git(repo, "branch", "--force", "landed", merge)
    try:
        yield
    finally:
        git(repo, "remote", "remove", "origin")
        git(repo, "branch", "--quiet", "-D", "landed")
        shutil.rmtree(remote)
        shutil.rmtree(chain.out / "pilots", ignore_errors=True)


def commands(chain: Chain) -> dict[str, Command]:
    def undo() -> None:
        chain.reset_ledger()
        shutil.rmtree(chain.out / "export", ignore_errors=True)
        (chain.out / "new.toml").unlink(missing_ok=True)
        shutil.copy(chain.policy, chain.out / "edited.toml")
        if git(chain.repo, "status", "--porcelain", "--", ":!src"):
            git(chain.repo, "restore", "--", ":!src")
            git(chain.repo, "clean", "-dfq", "--", ":!src")

    found = chain.gate_commands()
    shown = Command(chain.repo, [str(chain.tool), "proposal", SLUG]).run()
    record = git(chain.repo, "ls-tree", "-r", "--name-only", LEDGER).splitlines()[0]
    blanks = {"CODE": shown.split("--code")[1].split()[0], "RECORD": record.rpartition("/")[2][:12]}
    for lines, is_local in ((UNDER_POLICY, False), (WITHOUT_POLICY, True)):
        for line in lines.strip().splitlines():
            text, _, code = line.strip().partition(" => ")
            words = [blanks.get(word, word) for word in text.split()]
            command = Command(chain.repo, [str(chain.tool), *words]) if is_local else chain.command(*words)
            found[f"{text} (local)" if is_local and "--policy" not in words else text] = replace(command, exit_code=int(code or 0), undo=undo)
    return found | migration(chain)


def governed_ms(chain: Chain) -> dict[str, float]:
    repo, ruled = chain.repo, Chain(chain.tool, chain.out)
    ruled.policy = chain.out / "governed.toml"
    key = (chain.out / "spare.pub").read_text(encoding="utf-8").strip()
    write_lines(ruled.policy, [
        'integration = "refs/heads/landed"', f'adopted_at = "{git(repo, "rev-parse", MAIN_BRANCH)}"',
        chain.policy.read_text(encoding="utf-8"), "[[signers]]", 'identity = "admin"', 'roles = ["admin", "risk"]',
        f'public_key = "{key}"', "[thresholds]", "ratification = 1", "[passkeys]", 'origin = "https://sign.example.com"'])
    write_lines(chain.out / "next.toml", [ruled.policy.read_text(encoding="utf-8").replace("bench-1", "bench-2")])

    def undo() -> None:
        chain.reset_ledger()
        (repo / ".git/countersign/pin").unlink(missing_ok=True)
        git(repo, "update-ref", f"refs/heads/{POLICY_BRANCH}", proposed)

    try:
        ruled.command("policy", "publish").run()
        blanks = {"PIN": ruled.command().argv[-1], "NEXT": ruled.subject("policy", "propose", "../next.toml"),
                  "STEP": ruled.subject("approval-subject", MAIN_BRANCH, "ratification")}
        proposed = git(repo, "rev-parse", POLICY_BRANCH)
        lines = map(str.strip, GOVERNED.strip().splitlines())
        return {line: typical_ms(replace(ruled.command(*(blanks.get(it, it) for it in line.split())), undo=undo)) for line in lines}
    finally:
        git(repo, "update-ref", "-d", f"refs/heads/{POLICY_BRANCH}")


def typical_ms(command: Command) -> float:
    return statistics.median([command.once_ms() for _ in range(4)][1:])


def migration(chain: Chain) -> dict[str, Command]:
    """On the peer's fixture of the same size, if `compare.py` has built it."""
    repo = chain.out.with_name(f"atipspec-{chain.out.name}") / "open"
    return {"migrate": Command(repo, [str(chain.tool), "migrate"])} if repo.exists() else {}


def tools_ms(chain: Chain) -> dict[str, float]:
    """From a request to its answer, on a server that is already running."""
    with subprocess.Popen(chain.command("mcp").argv, cwd=chain.repo, text=True, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        def send(method: str, **more: object) -> None:
            print(json.dumps({"jsonrpc": "2.0", "method": method, **more}), file=server.stdin, flush=True)

        def call_ms(method: str, **params: object) -> float:
            assert server.stdout is not None
            start = time.perf_counter()
            send(method, id=1, params=params)
            answer = server.stdout.readline()
            elapsed = time.perf_counter() - start
            if json.loads(answer).get("result", {"isError": True}).get("isError"):
                raise SystemExit(f"{params} failed: {answer[:2000]}")
            return elapsed * 1000

        call_ms("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "bench", "version": "1"})
        send("notifications/initialized")
        return {f"mcp {name}": statistics.median(call_ms("tools/call", name=name, arguments=arguments) for _ in range(5))
                for name, arguments in TOOLS.items()}


def times_ms(chain: Chain) -> dict[str, float]:
    with published(chain):
        timed = {**commands(chain), "git status": chain.git("status")}
        return {name: typical_ms(command) for name, command in timed.items()} | tools_ms(chain) | governed_ms(chain)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("countersign", "work"):
        parser.add_argument(name, type=absolute)
    args = parser.parse_args()
    small, large = (times_ms(Chain(args.countersign, args.work / size).build(SIZES[size])) for size in ("small", "large"))
    for name in sorted(large.keys() & small.keys(), key=large.__getitem__, reverse=True):
        print(f"{name[:50]:50} small {small[name]:6.1f} ms   large {large[name]:7.1f} ms")
    # `strength`, `hook` and `serve` have benchmarks of their own. The rest spend their time waiting for a forge or an adapter.
    manual = Command(args.work, [str(args.countersign), "manual"]).run()
    known = re.findall(r"^countersign (.+?) \[OPTIONS\]", manual, re.MULTILINE)
    print("Not timed here:", ", ".join(name for name in known if not any(f"{timed} ".startswith(f"{name} ") for timed in large)))


if __name__ == "__main__":
    main()
