"""A pytest plugin that lets one start of pytest serve many runs.

It stops pytest once the tests are collected, and forks there for each request. Its standard input is a socket. On that
it says that it is ready, and then answers each line with the fork's process id and later with its exit code. A request
is JSON: whether to confirm failures, and for each task its switch and its tests. `mod.rs` describes the answers.
"""

from __future__ import annotations

import contextlib
import gc
import json
import os
import sys
import threading
from collections.abc import Generator
from pathlib import Path
from typing import Any, BinaryIO

import pytest

# pytest-xdist hands the plugin on to its workers, which must not serve. pytest is about to take the input away.
CHANNEL = os.dup(0) if os.environ.pop("COUNTERSIGN_FORKING", None) else None
OUTPUT = Path(__file__).parent.with_name("output")
OFF = "-1 0 0"
# One of them is enough to kill a mutant, unless that test was handed a result of another type.
ENOUGH_ASSERTIONS = 2
REPEATS = 2
WORST_FIRST = ["failed", "errored", "skipped", "passed"]
Ending = tuple[int, str, str]
phases: list[tuple[str, str]] = []


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session: Any) -> None:
    if CHANNEL is None:
        return
    if threading.active_count() > 1 or not session.items:
        os._exit(0)
    items = {item.nodeid: (position, item) for position, item in enumerate(session.items)}
    for item in session.items:
        # Nobody reads a mutant's tracebacks, and they are slow to make.
        item.repr_failure = lambda *_, **__: "failed"
    plugins = session.config.pluginmanager
    for plugin in plugins.get_plugins():
        # The answers take the place of the report.
        if type(plugin).__name__ == "LogXML":
            plugins.unregister(plugin)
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


def rehearse(items: dict[str, tuple[int, Any]], confirms: bool, tasks: list[tuple[str, list[str]]]) -> None:
    with open(OUTPUT / "answers", "w", buffering=1) as answers:
        for task, (switch, tests) in enumerate(tasks):
            if any(test not in items for test in tests):
                continue
            print(json.dumps([task, None]), file=answers)
            chosen = [(at, items[test][1]) for at, test in sorted(enumerate(tests), key=lambda it: items[it[1]][0])]
            endings = run(switch, chosen)
            trace = read_trace()
            failed = [it for it, (_, outcome, _) in zip(chosen, endings) if outcome in WORST_FIRST[:2]]
            asserted = [it for it, (_, _, account) in zip(chosen, endings) if is_assertion(account)]
            if confirms and asserted:
                if any(outcome != "passed" for _, outcome, _ in run(OFF, asserted)):
                    return
                repeats = (run(switch, asserted[:1]) for _ in range(REPEATS))
                if not all(is_assertion(account) for [(_, _, account)] in repeats):
                    if "on" not in read_trace().split("\n"):
                        continue
                    endings = [(at, "flaky", account) for at, _, account in endings]
            elif confirms and any(outcome != "passed" for _, outcome, _ in run(OFF, failed[:1])):
                return
            print(json.dumps([task, [endings, trace]]), file=answers)


def run(switch: str, chosen: list[tuple[int, Any]]) -> list[Ending]:
    if not chosen:
        return []
    (OUTPUT / "switch").write_text(switch)
    (OUTPUT / "trace").write_text("")
    if runtime := sys.modules.get("countersign_switch"):
        runtime.arm()
    endings: list[Ending] = []
    for (at, item), (_, following) in zip(chosen, [*chosen[1:], (0, None)]):
        phases.clear()
        # The last test takes down the fixtures that are shared.
        is_last = sum(is_assertion(account) for _, _, account in endings) >= ENOUGH_ASSERTIONS
        item.ihook.pytest_runtest_protocol(item=item, nextitem=None if is_last else following)
        item._report_sections.clear()
        endings.append((at, *min(phases, key=lambda it: WORST_FIRST.index(it[0]))))
        if is_last:
            break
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
        phases.append(("failed", "AssertionError"))
    else:
        phases.append(("failed", f"{call.excinfo.typename}: {getattr(call.excinfo.value, 'msg', '')}"))


def say(channel: BinaryIO, number: int) -> None:
    channel.write(b"%d\n" % number)
