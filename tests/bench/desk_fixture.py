"""A team for the desk to serve: its policy, landed deliveries, open branches at every step, and pushes yet to come."""

from __future__ import annotations

import hashlib
import json
import random
import re
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import age
import base_repo
from base_repo import git
from chain import LEDGER
from desk_client import ORIGIN, Passkey

BRANCHES = 500
LANDED = 200
MODULES = 2000
FUNCTIONS = 25
PEOPLE = {f"{role}-{n}": role for role, size in (("product", 20), ("engineering", 10), ("qa", 20)) for n in range(size)}
# By the number of records that a delivery has.
STEPS = ("spec", "plan", "evidence", "review", "acceptance", "receipt")
# What each twenty branches wait for.
MIX = ["spec"] * 6 + ["plan"] * 3 + ["evidence"] + ["review"] * 2 + ["acceptance"] * 7 + ["receipt"]
# Deliveries are signed this many at a time, so that their approvals cite checkpoints all along the ledger.
ROUND = 25
PUSHES = 100
EPOCH = 1_701_000_000
CLOCK = count(EPOCH)

# A path's new content, or `None` to delete it.
Files = Mapping[str, bytes | None]


@dataclass(frozen=True)
class Project:
    """Where the code comes from."""

    # Makes `main` in an empty repository.
    start: Callable[[Path], None]
    # The change of each delivery, by its number. The first `LANDED` follow one another, and the rest are open.
    change: Callable[[int], Files]
    # Open branches were cut from any of this many of the newest commits.
    spread: int


def function(module: int, number: int, limit: int) -> str:
    return (f"def total_{module}_{number}(orders: list[dict[str, int]], discount: int = 0) -> int:\n"
            f'    """Sums the orders of kind {number}, up to the limit."""\n'
            f'    amounts = [order["amount"] for order in orders if order["kind"] == {number}]\n'
            f"    if sum(amounts) > {limit}:\n"
            f'        raise ValueError(f"{{len(amounts)}} orders are over the limit")\n'
            f"    return max(sum(amounts) - discount, 0)\n\n\n")


def module(number: int, edit: int = 0) -> bytes:
    """200 lines. An edit changes two functions and adds two."""
    limits = [edit if edit and n in (3, 17) else 1000 + n for n in range(FUNCTIONS + (2 if edit else 0))]
    return "".join(function(number, n, limit) for n, limit in enumerate(limits)).encode()


def start_synthetic(repo: Path) -> None:
    stream = [commit("refs/heads/main", None, {base_repo.source_path(n): module(n) for n in range(MODULES)})]
    stream += [commit("refs/heads/main", None, {"NEWS": b"%d\n" % n}) for n in range(2000)]
    fast_import(repo, stream)


def change_synthetic(number: int) -> Files:
    """It edits one to six modules, and adds a file of tests."""
    chance = random.Random(number)
    among = range(MODULES // 2) if number < LANDED else range(MODULES // 2, MODULES)
    edited = chance.sample(among, chance.randint(1, 6))
    tests = "".join(f"def test_total_{n}():\n    orders = [{{'kind': {n}, 'amount': {number}}}]\n"
                    f"    assert total_{edited[0]}_{n}(orders) == {number}\n\n\n" for n in range(12))
    return {base_repo.source_path(n): module(n, number + 1) for n in edited} | {
        f"tests/part{number % 20}/test_{number}.py": tests.encode()}


SYNTHETIC = Project(start_synthetic, change_synthetic, spread=50)


def slug(number: int) -> str:
    return f"change-{number}"


def waiting_for(step: str) -> list[str]:
    """The open deliveries that start at this step. Each is on a branch of its name."""
    return [slug(n) for n in range(LANDED, LANDED + BRANCHES) if MIX[n % len(MIX)] == step]


def documents(number: int, change: Files) -> Files:
    criteria, folder = [f"AC-{number}{n}" for n in range(5)], f".countersign/deliveries/{slug(number)}"
    living = f"# area-{number}\n\n### REQ-{number}: Limit orders\n\nThe system SHALL refuse orders over the limit.\n"
    living += "".join(f"\n#### {name}: Orders of kind {n}\n\n- GIVEN a limit of {number} euros\n"
                      f"- WHEN orders of kind {n} pass it\n- THEN the system answers 422\n" for n, name in enumerate(criteria))
    spec = (f"---\ntitle: Limit the orders of shop {number}\ncapability: area-{number}\nowner: dev@example.com\n"
            f"ticket: SHOP-{number}\nrequirements: [REQ-{number}]\n---\n\n## Intent\n\n"
            + "A buyer who passes the limit is told so **before** paying, and keeps the basket.\n\n" * 8)
    plan = (f'---\nscope: {json.dumps(list(change))}\n---\n\n## Tasks\n\n### T1: Limit\n\n'
            f'Covers: REQ-{number}\nTests: {", ".join(criteria)}\n\n'
            "## Final verification\n\nVerify:\n- `sh run.sh`\n\nReport: build/junit.xml\n\nProof:\n"
            + "".join(f"- {name}: test_it\n" for name in criteria))
    return {f".countersign/specs/area-{number}.md": living.encode(), f"{folder}/spec.md": spec.encode(),
            f"{folder}/plan.md": plan.encode()}


def commit(ref: str, parent: str | None, files: Files) -> bytes:
    """In the language of `git fast-import`. With no parent, it follows the stream's last commit on `ref`."""
    head = f"commit {ref}\ncommitter Dev <dev@example.com> 0 +0000\ndata 4\nWork\n" + (f"from {parent}\n" if parent else "")
    changes = (b"D %s\n" % path.encode() if text is None else
               b"M 100644 inline %s\ndata %d\n%s\n" % (path.encode(), len(text), text) for path, text in files.items())
    return head.encode() + b"".join(changes)


def fast_import(repo: Path, stream: list[bytes]) -> None:
    """Dates each commit after all those before it."""
    dated = re.sub(rb"(?m)^(committer \w+ <\w+@example.com>) \d+", lambda it: b"%s %d" % (it[1], next(CLOCK)), b"".join(stream))
    subprocess.run(["git", "fast-import", "--quiet"], cwd=repo, env=base_repo.git_environment(), input=dated, check=True)


def write_policy(home: Path, adopted_at: str) -> None:
    signers = [(name, role, Passkey(name).public_key()) for name, role in PEOPLE.items()]
    for role in ("product", "engineering", "qa", "ci"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", home / role], check=True)
        signers.append((role, role, (home / f"{role}.pub").read_text(encoding="utf-8").strip()))
    lines = ["schema = 1", 'version = "1"', 'repository = "example/bench"', f'adopted_at = "{adopted_at}"',
             "[passkeys]", f'origin = "{ORIGIN}"', f"roles = {json.dumps(sorted(set(PEOPLE.values())))}"]
    for name, role, key in signers:
        lines += ["[[signers]]", f'identity = "{name}@example.com"', f'roles = ["{role}"]', f'public_key = "{key}"']
    (home / "policy.toml").write_text("\n".join(lines), encoding="utf-8")


def policy_options(home: Path) -> list[str]:
    policy = home / "policy.toml"
    return ["--policy", str(policy), "--policy-sha256", hashlib.sha256(policy.read_bytes()).hexdigest()]


def sign(repo: Path, signer: Path, lines: list[str]) -> None:
    for start in range(0, len(lines), ROUND):
        records = subprocess.run([signer], cwd=repo, input="".join(lines[start:start + ROUND]).encode(),
                                 stdout=subprocess.PIPE, check=True).stdout
        has_ledger = git(repo, "branch", "--list", LEDGER)
        resume = f"reset refs/heads/{LEDGER}\nfrom refs/heads/{LEDGER}^0\n" if has_ledger else ""
        fast_import(repo, [resume.encode(), records])


def build(home: Path, signer: Path, project: Project, is_aged: bool) -> None:
    """Makes `team.git`, in which `refs/later/N/BRANCH` is the Nth push of a run."""
    repo = home / "team.git"
    repo.mkdir(parents=True)
    git(repo, "init", "--quiet", "--bare", "--initial-branch=main")
    project.start(repo)
    changes = [project.change(n) for n in range(LANDED + BRANCHES)]
    if is_aged:
        fast_import(repo, list(age.past()))
    write_policy(home, git(repo, "rev-parse", "main"))
    fast_import(repo, [commit("refs/heads/main", None if n else "refs/heads/main^0",
                              {**documents(n, changes[n]), **changes[n]})
                       for n in range(LANDED)])
    line = git(repo, "rev-list", "--first-parent", f"--max-count={LANDED + 1}", "main").split()[::-1]
    sign(repo, signer, [f"{slug(n)} {line[n]} {line[n + 1]} {len(STEPS)}\n" for n in range(LANDED)])

    bases = {n: line[-1 - n % project.spread] for n in range(LANDED, LANDED + BRANCHES)}
    fast_import(repo, [commit(f"refs/heads/{slug(n)}", parent, files) for n, base in bases.items()
                       for parent, files in ((base, documents(n, changes[n])), (None, changes[n]))])
    kept = {n: STEPS.index(MIX[n % len(MIX)]) for n in bases}
    sign(repo, signer, [f"{slug(n)} {base} {slug(n)} {kept[n]}\n" for n, base in bases.items() if kept[n]])

    # Every fifth lands a delivery on main. The others are to branches that nobody signs in a run.
    unsigned = iter(waiting_for("review") + waiting_for("evidence") + waiting_for("receipt"))
    later = []
    tips: dict[str, str] = {}
    for n in range(PUSHES):
        branch = "main" if n % 5 == 2 else next(unsigned)
        ref = f"refs/later/{n:03}/{branch}"
        files = documents(LANDED + BRANCHES + n, changes[0]) if branch == "main" else {"notes.txt": b"%d\n" % n}
        later.append(commit(ref, tips.get(branch, f"refs/heads/{branch}^0"), files))
        tips[branch] = ref
    fast_import(repo, later)
    git(repo, "gc", "--quiet")
