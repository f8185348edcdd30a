"""Times `history` against `git log --first-parent --raw`, and `release` against `history`, on ranges of delivered steps.

    cargo build --release --bins --example sign_deliveries
    python3 tests/bench/history.py target/release/countersign target/release/examples/sign_deliveries

Each delivery adds a requirement and two files, and has six records, five of them signed.
"""

import argparse
import hashlib
import json
import resource
import subprocess
import tempfile
import time
from pathlib import Path

ROLES = ["product", "engineering", "qa", "ci"]
REQUIREMENTS_PER_CAPABILITY = 10
TARGET = 3
START = 1_700_000_000


def documents(number: int) -> dict[str, str]:
    first = number - number % REQUIREMENTS_PER_CAPABILITY
    capability, folder = f"area-{first}", f".countersign/deliveries/change-{number}"
    requirements = "".join(
        f"\n### REQ-{n}: Answer {n}\n\nThe system SHALL answer request {n}.\n\n"
        f"#### AC-{n}: It answers\n\n- WHEN request {n} arrives\n- THEN the system answers 200\n"
        for n in range(first, number + 1)
    )
    return {
        f".countersign/specs/{capability}.md": f"# {capability}\n{requirements}",
        f"{folder}/spec.md": f"---\ntitle: Change {number}\ncapability: {capability}\nowner: dev@example.com\n"
        f"ticket: SHOP-{number}\nrequirements: [REQ-{number}]\n---\n\n## Intent\n\nAnswer request {number}.\n",
        f"{folder}/plan.md": f'---\nscope: ["src/**", "tests/**"]\n---\n\n## Tasks\n\n### T1: Answer\n\n'
        f"Covers: REQ-{number}\nTests: AC-{number}\n\n## Final verification\n\nVerify:\n- `sh run.sh`\n\n"
        f"Report: build/junit.xml\n\nProof:\n- AC-{number}: test_it\n",
    }


def code(number: int) -> dict[str, str]:
    text = "".join(f"def answer_{number}_{n}():\n    return {n}\n\n" for n in range(20))
    return {
        f"src/part{number % 50}/answer_{number}.py": text,
        f"tests/part{number % 50}/test_{number}.py": f"#\n{text}",
    }


class Importer:
    """Writes a `git fast-import` stream. A commit is known by its mark."""

    def __init__(self) -> None:
        self.commits: list[str] = []

    def commit(self, parents: list[int], files: dict[str, str], branch: str = "main") -> int:
        mark = len(self.commits) + 1
        lines = [
            f"commit refs/heads/{branch}",
            f"mark :{mark}",
            f"committer Dev <dev@example.com> {START + mark} +0000",
        ]
        lines += ["data 6", "Change"]
        lines += [f"{word} :{parent}" for word, parent in zip(["from", "merge"], parents)]
        lines += [f"M 100644 inline {path}\ndata {len(text)}\n{text}" for path, text in files.items()]
        self.commits.append("\n".join(lines) + "\n")
        return mark


def run(folder: Path, *command: str | Path, given: bytes = b"") -> bytes:
    return subprocess.run(command, cwd=folder, input=given, stdout=subprocess.PIPE, check=True).stdout


def build(home: Path, signer: Path, steps: int, landing: str) -> None:
    repository = home / "repository"
    repository.mkdir(parents=True)
    policy = 'schema = 1\nversion = "1"\nrepository = "example/bench"\n'
    for role in ROLES:
        run(home, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", role)
        key = (home / f"{role}.pub").read_text().strip()
        policy += f'[[signers]]\nidentity = "{role}@example.com"\nroles = ["{role}"]\npublic_key = "{key}"\n'

    importer, branches = Importer(), []
    tip = importer.commit([], {"README.md": "# Bench\n"})
    for number in range(steps):
        base, files = tip, documents(number) | code(number)
        if landing == "rebase":
            tip = head = importer.commit([importer.commit([base], documents(number))], code(number))
        else:
            tip = head = importer.commit([base], files)
        if landing == "merge":
            tip = importer.commit([base, head], files)
        branches.append((number, base, head))
    run(repository, "git", "init", "--quiet", "--bare", "--initial-branch=main")
    run(
        repository, "git", "fast-import", "--quiet", "--export-marks=../marks", given="".join(importer.commits).encode()
    )
    ids = [line.split()[1] for line in (home / "marks").read_text().splitlines()]
    run(repository, "git", "tag", "start", ids[0])
    (home / "policy.toml").write_text(f'adopted_at = "{ids[0]}"\n{policy}')
    listed = "".join(f"change-{number} {ids[base - 1]} {ids[head - 1]} 6\n" for number, base, head in branches)
    run(repository, "git", "fast-import", "--quiet", given=run(repository, signer, given=listed.encode()))


def best_of(runs: int, folder: Path, *command: str | Path) -> tuple[float, float]:
    """The least wall time and the least CPU time, in milliseconds."""
    walls, cpus = [], []
    for _ in range(runs):
        before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        run(folder, *command)
        walls.append(time.perf_counter() - start)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        cpus.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return min(walls) * 1000, min(cpus) * 1000


def measure(home: Path, program: Path, steps: int, runs: int) -> None:
    repository, policy = home / "repository", home / "policy.toml"
    pin = hashlib.sha256(policy.read_bytes()).hexdigest()
    pinned: list[str | Path] = [program, "--policy", policy, "--policy-sha256", pin]
    history = [*pinned, "history", "--from", "start"]
    audited = json.loads(run(repository, *history, "--format", "json"))
    if [step["outcome"] for step in audited["steps"]] != ["verified"] * steps:
        raise SystemExit(f"{home}: the audit did not verify {steps} steps")
    wall, cpu = best_of(runs, repository, *history)
    git, _ = best_of(runs, repository, "git", "log", "--first-parent", "--raw", "start..main")
    print(
        f"{home.name}: history {wall:.0f} ms ({cpu:.0f} ms of CPU), git log {git:.0f} ms; {wall / git:.1f} times git, "
        f"{wall / steps:.2f} ms a step (target {TARGET} times)",
        flush=True,
    )

    release = [*pinned, "release", "main", "--artifact", policy, "--key", home / "ci", "--out", home / "release.json"]
    if len(json.loads(run(repository, *release, "--format", "json"))["release"]["deliveries"]) != steps:
        raise SystemExit(f"{home}: the release does not list {steps} deliveries")
    signed, signed_cpu = best_of(runs, repository, *release)
    checked, _ = best_of(runs, home, *pinned, "verify-release", "release.json", "--artifact", policy)
    print(
        f"{home.name}: release {signed:.0f} ms ({signed_cpu:.0f} ms of CPU), {signed / wall:.2f} times history "
        f"({signed_cpu / cpu:.2f} in CPU); verify-release {checked:.0f} ms, "
        f"{(home / 'release.json').stat().st_size / 1024:.0f} KiB",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("countersign", type=Path)
    parser.add_argument("sign_deliveries", type=Path)
    parser.add_argument("--steps", type=int, nargs="+", default=[1_000, 10_000])
    parser.add_argument("--landing", choices=["merge", "squash", "rebase"], nargs="+", default=["merge"])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the fixtures, and to reuse them from")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for landing in arguments.landing:
            for steps in arguments.steps:
                home = Path(arguments.keep or scratch).resolve() / f"{landing}-{steps}"
                if not home.exists():
                    build(home, arguments.sign_deliveries.resolve(), steps, landing)
                measure(home, arguments.countersign.resolve(), steps, arguments.runs)


if __name__ == "__main__":
    main()
