"""Times `countersign strength` beside `kept verify`, on two generated Python projects or on a real one.

Usage: strength.py COUNTERSIGN VENV [PROJECT PACKAGE], where VENV holds pytest and kept-cli. Both tools get the same
interpreter, tests, cap and number of workers. In one generated project each criterion has code of its own, and in the
other they share most of it. PROJECT has a Kiro spec and tests with kept's markers, and PACKAGE is the folder to mutate.
"""

import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

CRITERIA = 25
CAP = 3
DEFAULT_CAP = 12
WORKERS = os.cpu_count() or 1
SPEC = ".kiro/specs/shop/requirements.md"
RERUNS = 3

# A rule's body, what the criterion says, and a test that pins it. Every third test is made hollow instead.
RULES = [
    ("if amount < {n}:\n        return 5\n    return 0", "charge 5 below {n}", "[f({n} - 1), f({n})] == [5, 0]"),
    ("return amount * {n} + 2", "add 2 to {n} times the amount", "f(3) == 3 * {n} + 2"),
    ("return amount >= {n} and amount != 99", "admit {n} or more", "[f({n} - 1), f({n}), f(99)] == [False, True, False]"),
]
# What every rule of the shared project goes through. It leaves the amounts that the tests use as they are.
SHARED = """def rounded(amount):
    return amount // 1


def checked(amount):
    if amount < 0:
        raise ValueError(amount)
    return min(rounded(amount), 1000)
"""


@dataclass
class Run:
    wall: float
    cpu: float
    output: str


def write_project(root: Path, shares_code: bool) -> None:
    spec = ["# Requirements\n"]
    code, tests = [SHARED] if shares_code else [], ["import pytest\n\nfrom shop import rules\n"]
    for number in range(1, CRITERIA + 1):
        body, promise, check = (part.format(n=number + 10) for part in RULES[number // 3 % len(RULES)])
        spec.append(
            f"### Requirement {number}\n\n**User Story:** As a buyer, I want rule {number}, so that I pay right.\n\n"
            f"#### Acceptance Criteria\n\n1. WHEN rule {number} applies THEN the system SHALL {promise}\n"
        )
        if shares_code:
            body = f"amount = checked(amount)\n    {body}"
        code.append(f"def rule_{number}(amount):\n    {body}\n")
        check = "f(3) is not None" if number % 3 == 0 else check
        tests.append(
            f'@pytest.mark.verifies("REQ-{number}.1")\ndef test_rule_{number}():\n'
            f"    f = rules.rule_{number}\n    assert {check}\n"
        )
    files = {
        SPEC: "\n".join(spec),
        "shop/__init__.py": "",
        "shop/rules.py": "\n\n".join(code),
        "tests/test_rules.py": "\n\n".join(tests),
        "pytest.ini": "[pytest]\npythonpath = .\n",
        ".gitignore": "__pycache__/\n.pytest_cache/\n.kept/\n.coverage*\n",
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    subprocess.run(["git", "init", "--quiet"], cwd=root, check=True)


def timed(command: list[str], root: Path, venv: Path, imports: Path) -> Run:
    def cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    environment = {**os.environ, "VIRTUAL_ENV": str(venv), "PATH": f"{venv / 'bin'}:{os.environ['PATH']}"}
    environment["PYTHONPATH"] = str(imports)
    # Container images often set this, which makes both tools compile the tests for every run.
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    wall_before, cpu_before = time.perf_counter(), cpu()
    done = subprocess.run(command, cwd=root, env=environment, stdout=subprocess.PIPE, text=True, check=True)
    return Run(time.perf_counter() - wall_before, cpu() - cpu_before, done.stdout)


def compare(countersign: Path, venv: Path, make: Callable[[Path], object], package: str, cap: int) -> None:
    ours = [str(countersign), "strength", f"--source={package}/**", f"--jobs={WORKERS}", "--format=json"]
    tools = {"countersign": ours, "kept": [str(venv / "bin/kept"), "verify", f"--source={package}", f"--workers={WORKERS}"]}
    cold, warm = {}, {}
    with tempfile.TemporaryDirectory() as folder:
        for name, command in tools.items():
            root = Path(folder, name)
            make(root)
            run = partial(timed, [*command, f"--cap={cap}"], root, venv, (root / package).parent)
            cold[name] = run()
            warm[name] = min((run() for _ in range(RERUNS)), key=lambda rerun: rerun.wall)
            print(f"{name}: cold {cold[name].wall:.2f} s ({cold[name].cpu:.2f} s CPU), rerun {warm[name].wall:.3f} s")

    result = json.loads(cold["countersign"].output)
    grades = [criterion["strength"] for criterion in result["criteria"]]
    print("countersign:", {grade: grades.count(grade) for grade in sorted(set(grades))}, result["runs"][0]["mutants"])
    print("kept:", *(line.strip() for line in cold["kept"].output.splitlines() if "promises" in line or "mutants" in line))
    for label, runs in (("cold", cold), ("rerun", warm)):
        theirs, own = runs["kept"], runs["countersign"]
        print(f"{label}: {theirs.wall / own.wall:.1f} times kept's speed ({theirs.cpu / own.cpu:.1f} by CPU time)")


def main() -> None:
    countersign, venv = (Path(argument).absolute() for argument in sys.argv[1:3])
    if sys.argv[3:]:
        project, package = sys.argv[3:]
        compare(countersign, venv, partial(shutil.copytree, project), package, DEFAULT_CAP)
        return
    for shares_code in (False, True):
        print("Criteria share code:" if shares_code else "Each criterion has its own code:")
        compare(countersign, venv, partial(write_project, shares_code=shares_code), "shop", CAP)


if __name__ == "__main__":
    main()
