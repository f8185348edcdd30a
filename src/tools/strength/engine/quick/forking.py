"""A pytest plugin that lets one start of pytest serve many runs.

It stops pytest once the tests are collected, and forks there for each request. Its standard input is a socket. On that
it says that it is ready, and then answers each line with the fork's process id and later with its exit code. A request
is JSON: whether to confirm failures, and for each task its switch and its cases. `mod.rs` describes the answers.
"""

from __future__ import annotations

import contextlib
import gc
import json
import os
import sys
import threading
from collections import Counter, deque
from collections.abc import Generator
from itertools import groupby
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import pytest

# pytest-xdist hands the plugin on to its workers, which must not serve. pytest is about to take the input away.
CHANNEL = os.dup(0) if os.environ.pop("COUNTERSIGN_FORKING", None) else None
OUTPUT = Path(__file__).parent.with_name("output")
OFF = "-1 0 0"
# One of them is enough to kill a mutant, unless that test was handed a result of another type.
ENOUGH_ASSERTIONS = 2
REPEATS = 2
MAX_ACCOUNT = 10_000
WORST_FIRST = ["failed", "errored", "skipped", "passed"]
Ending = tuple[int, str, str]
phases: list[tuple[str, str]] = []


class Case(NamedTuple):
    at: int
    item: Any
    # Once enough cases of a group have failed an assertion, its others are not run.
    group: str


class Unhooked:
    """A plugin that others can still look up and use, and that pytest calls no more."""

    def __init__(self, plugin: object) -> None:
        self.plugin = plugin

    def __getattr__(self, name: str) -> Any:
        return getattr(self.plugin, name)


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session: Any) -> None:
    if CHANNEL is None:
        return
    if threading.active_count() > 1 or not session.items:
        os._exit(0)
    items = {item.nodeid: (position, item) for position, item in enumerate(session.items)}
    lighten(session)
    with open(CHANNEL, "wb", buffering=0) as channel, open(CHANNEL, "rb", closefd=False) as requests:
        # Collecting garbage would copy every page that the forks share.
        gc.freeze()
        say(channel, 0)
        for line in requests:
            child = os.fork()
            # Both ends do it, so that the group exists before either goes on.
            with contextlib.suppress(OSError):
                os.setpgid(child, child)
            if child == 0:
                try:
                    rehearse(items, *json.loads(line))
                finally:
                    os._exit(0)
            say(channel, child)
            os.waitpid(child, 0)
            say(channel, 0)
    os._exit(0)


def lighten(session: Any) -> None:
    """Nobody reads what the forks print or report, and it is slow to make."""
    for item in session.items:
        item.repr_failure = lambda *_, **__: "failed"
        # pytest keeps it, so no fork need find it again.
        _ = item.location
    plugins = session.config.pluginmanager
    for name, plugin in plugins.list_name_plugin():
        if type(plugin).__name__ in ("TerminalReporter", "LogXML"):
            plugins.unregister(plugin)
            plugins.register(Unhooked(plugin), name)


def rehearse(items: dict[str, tuple[int, Any]], confirms: bool, tasks: list[tuple[str, list[tuple[str, str]]]]) -> None:
    with open(OUTPUT / "answers", "w", buffering=1) as answers:
        for task, (switch, names) in enumerate(tasks):
            if any(name not in items for name, _ in names):
                continue
            print(json.dumps([task, None]), file=answers)
            in_order = sorted(enumerate(names), key=lambda it: items[it[1][0]][0])
            cases = {at: Case(at, items[name][1], group) for at, (name, group) in in_order}
            endings = run(switch, list(cases.values()))
            trace = read_trace()
            failed = [cases[at] for at, outcome, _ in endings if outcome in WORST_FIRST[:2]]
            asserted = [cases[at] for at, _, account in endings if is_assertion(account)]
            if confirms and any(outcome != "passed" for _, outcome, _ in run(OFF, asserted or failed[:1])):
                return
            firsts = [next(cases_of_one) for _, cases_of_one in groupby(asserted, lambda case: case.group)]
            repeats = (run(switch, firsts) for _ in range(REPEATS if confirms else 0))
            if not all(is_assertion(account) for repeat in repeats for _, _, account in repeat):
                if "on" not in read_trace().split("\n"):
                    continue
                endings = [(at, "flaky", account) for at, _, account in endings]
            print(json.dumps([task, [endings, trace]]), file=answers)


def run(switch: str, cases: list[Case]) -> list[Ending]:
    if not cases:
        return []
    for name, text in ("switch", switch), ("trace", ""):
        # Cutting a file short makes ext4 write it to the disk.
        (OUTPUT / name).unlink(missing_ok=True)
        (OUTPUT / name).write_text(text)
    if runtime := sys.modules.get("countersign_switch"):
        runtime.arm()
    endings: list[Ending] = []
    assertions: Counter[str] = Counter()
    waiting = deque(cases)
    while waiting:
        at, item, group = waiting.popleft()
        # pytest must be told which test is next, and after the last it takes down the fixtures that are shared.
        if assertions[group] >= ENOUGH_ASSERTIONS:
            waiting = deque(case for case in waiting if case.group != group)
        phases.clear()
        item.ihook.pytest_runtest_protocol(item=item, nextitem=waiting[0].item if waiting else None)
        item._report_sections.clear()
        outcome, account = min(phases, key=lambda it: WORST_FIRST.index(it[0]))
        endings.append((at, outcome, account))
        assertions[group] += is_assertion(account)
    return endings


def read_trace() -> str:
    return (OUTPUT / "trace").read_text(encoding="utf-8", errors="replace")


def is_assertion(account: str) -> bool:
    return account.startswith(("AssertionError", "Failed"))


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(call: Any) -> Generator[None, Any, None]:
    report = (yield).get_result()
    if not report.failed:
        phases.append(("skipped" if report.skipped else "passed", ""))
    elif call.when != "call" or call.excinfo is None:
        phases.append(("errored", ""))
    elif call.excinfo.errisinstance(AssertionError):
        phases.append(("failed", f"AssertionError: {call.excinfo.value}"[:MAX_ACCOUNT]))
    else:
        phases.append(("failed", f"{call.excinfo.typename}: {getattr(call.excinfo.value, 'msg', '')}"))


def say(channel: BinaryIO, number: int) -> None:
    channel.write(b"%d\n" % number)
