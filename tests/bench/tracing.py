#!/usr/bin/env python3
"""Time reading a 100 MB report against ElementTree, and `trace` against ripgrep: tracing.py EXECUTABLE

Exits with 1 if a target is missed. It needs `rg` and about 500 MB of temporary space.
"""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

RUNS = 5
REPORT_BYTES = 100 << 20
IDS = 5_000
FILES = 50_000
ELEMENT_TREE = """
import collections, sys, xml.etree.ElementTree as ET
def outcome(case):
    return next((child.tag for child in case if child.tag in ("error", "failure", "skipped")), "passed")
print(collections.Counter(outcome(case) for case in ET.parse(sys.argv[1]).iter("testcase")))
"""


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.wall:.3f} s wall, {self.cpu:.3f} s CPU, {self.megabytes:.0f} MB"


def run(command: list[str], folder: Path) -> Cost:
    # ripgrep stops at the first match if its output is /dev/null.
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        child = subprocess.Popen(command, cwd=folder, stdout=output)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - started
    if status:
        sys.exit(f"{command[0]} failed")
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def compare(ours: list[str], theirs: list[str], folder: Path) -> tuple[Cost, Cost]:
    """Medians of runs that take turns, so that a busy machine slows both alike."""
    pairs = [(run(ours, folder), run(theirs, folder)) for _ in range(RUNS + 1)][1:]

    def median(costs: list[Cost]) -> Cost:
        wall, cpu = statistics.median(c.wall for c in costs), statistics.median(c.cpu for c in costs)
        return Cost(wall, cpu, max(c.megabytes for c in costs))

    return median([pair[0] for pair in pairs]), median([pair[1] for pair in pairs])


def write_report(path: Path, log_lines: int) -> int:
    """Write pytest's kind of report, in which 1 case in 50 fails. Return the number of cases."""
    log = "INFO shop.orders: stored order 1234 for &lt;customer 56&gt; in 0.012 s\n" * log_lines
    failure = '<failure message="assert 1 == 2">' + "tests/test_orders.py:12: in test_total\n" * 12 + "</failure>"
    count = 0
    with path.open("w") as report:
        report.write('<?xml version="1.0" encoding="utf-8"?><testsuites><testsuite name="pytest">\n')
        while report.tell() < REPORT_BYTES:
            for number in range(count, count + 1000):
                inside = (failure if number % 50 == 0 else "") + (f"<system-out>{log}</system-out>" if log else "")
                report.write(
                    f'<testcase classname="tests.integration.orders.test_checkout_{number // 40}.TestCheckout" '
                    f'name="test_total_includes_tax[{number}]" time="0.012">{inside}</testcase>\n'
                )
            count += 1000
        report.write("</testsuite></testsuites>\n")
    return count


def criterion(number: int) -> str:
    return f"AC-{'ABCDEFGHIJ'[number % 10] * 4}-{number:04}"


def write_project(root: Path) -> None:
    """One test file for each id, and source files of 3 KB, of which 1 in 9 cites an id."""
    (root / "ACCEPTANCE.md").write_text("".join(f"- {criterion(n)}: Order {n} is stored.\n" for n in range(IDS)))
    function = 'def total_{0}(order):\n    """Add up each line."""\n    return sum(x.price for x in order)  # cents\n\n'
    code = "".join(function.format(number) for number in range(30))
    cases = []
    for number in range(FILES):
        folder = f"{'tests' if number < IDS else 'src'}/part_{number // 100}"
        (root / folder).mkdir(parents=True, exist_ok=True)
        if number < IDS:
            test = f"def test_order_{number}():\n    # {criterion(number)}\n    assert total_1([]) == 0\n"
            (root / folder / f"test_{number}.py").write_text(code + test)
            cases.append(f'<testcase classname="{folder.replace("/", ".")}.test_{number}" name="test_order_{number}"/>')
        else:
            citation = f"# {criterion(number // 9 % IDS)}\n" if number % 9 == 0 else ""
            (root / folder / f"module_{number}.py").write_text(code + citation)
    (root / "junit.xml").write_text(f"<testsuite>{''.join(cases)}</testsuite>")


def bench_report(executable: str, folder: Path, log_lines: int) -> bool:
    cases = write_report(folder / "report.xml", log_lines)
    command = [executable, "parse", "report.xml"]
    read = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
    if not read.startswith(f"{cases} tests"):
        sys.exit(f"the report was misread: {read[:100]}")
    theirs = [sys.executable, "-c", ELEMENT_TREE, "report.xml"]
    (ours, python), as_json = compare(command, theirs, folder), run([*command, "--format", "json"], folder)
    print(f"100 MB report, {cases} cases\n  parse        {ours}\n  as JSON      {as_json}\n  ElementTree  {python}")
    print(f"  {python.wall / ours.wall:.1f} times faster ({python.cpu / ours.cpu:.1f} by CPU); the target is 5")
    print(f"  as JSON, {python.wall / as_json.wall:.1f} times faster ({python.cpu / as_json.cpu:.1f} by CPU)")
    return python.wall >= 5 * ours.wall and max(ours.megabytes, as_json.megabytes) < 100


def bench_trace(executable: str, folder: Path) -> bool:
    write_project(folder)
    command = [executable, "trace", "--junit", "junit.xml", "--strict"]
    ours, ripgrep = compare(command, ["rg", "--line-number", "AC-[A-Z]+-[0-9]+", "."], folder)
    traced = subprocess.run([*command, "--format", "json"], cwd=folder, capture_output=True, check=True).stdout
    if json.loads(traced)["summary"]["statuses"]["passing"] != IDS:
        sys.exit("not every id was traced to its test")
    print(f"{IDS} ids, {FILES} files\n  trace  {ours}\n  rg     {ripgrep}")
    print(f"  {ours.wall / ripgrep.wall:.1f} times as long ({ours.cpu / ripgrep.cpu:.1f} by CPU); the target is 3")
    return ours.wall <= 3 * ripgrep.wall


def main(executable: str) -> bool:
    with tempfile.TemporaryDirectory() as reports, tempfile.TemporaryDirectory() as project:
        results = [bench_report(executable, Path(reports), log_lines) for log_lines in (0, 8)]
        return all([*results, bench_trace(executable, Path(project))])


if __name__ == "__main__":
    sys.exit(not main(str(Path(sys.argv[1]).resolve())))
