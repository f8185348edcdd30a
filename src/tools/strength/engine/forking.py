"""A pytest plugin that lets one start of pytest serve many runs.

It stops pytest before the first conftest.py is read, and forks there for each run. So every run is a process of its
own, which imports the project afresh. Its standard input is a socket. On that it says that it is ready, and then
answers each line, a JSON pair of whether to make tracebacks and which tests to run, with the run's process id and
later with its exit code.
"""

from __future__ import annotations

import atexit
import contextlib
import gc
import importlib
import json
import os
import sys
import threading
from collections.abc import Generator
from typing import Any, BinaryIO

import pytest

# pytest-xdist hands the plugin on to its workers, which must not serve.
SERVES = os.environ.pop("COUNTERSIGN_FORKING", None) is not None
# What pytest imports only once a run is under way.
LATE_IMPORTS = ("pdb", "faulthandler", "readline", "unittest", "xml.etree.ElementTree")
exit_code: int | None = None
wants_tracebacks = True


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: Any, args: list[str]) -> Generator[None, None, None]:
    global wants_tracebacks
    if SERVES:
        wants_tracebacks, tests = serve()
        atexit.register(leave)
        args[:0] = tests
        early_config.known_args_namespace.file_or_dir[:0] = tests
    yield


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main() -> Generator[None, Any, None]:
    global exit_code
    outcome = yield
    if outcome.excinfo is None:
        exit_code = int(outcome.get_result())


def pytest_configure(config: Any) -> None:
    # `--tb` is an option of the terminal plugin, which may be turned off.
    if not wants_tracebacks:
        config.option.tbstyle = "no"


def leave() -> None:
    """Comes after the project's own exit handlers, and saves taking the interpreter apart."""
    if exit_code is not None:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(exit_code)


def serve() -> tuple[bool, list[str]]:
    """Returns only in a forked process, with what it is to run."""
    for name in LATE_IMPORTS:
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    if threading.active_count() > 1 or has_loaded_the_project():
        os._exit(0)
    with open(os.dup(0), "r+b", buffering=0) as channel:
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), 0)
        # Collecting garbage would copy every page that the runs share.
        gc.freeze()
        say(channel, 0)
        for line in channel:
            run = os.fork()
            # Both ends do it, so that the group exists before either goes on.
            with contextlib.suppress(OSError):
                os.setpgid(run, run)
            if run == 0:
                importlib.invalidate_caches()
                tracebacks, tests = json.loads(line)
                return tracebacks, tests
            say(channel, run)
            _, status = os.waitpid(run, 0)
            say(channel, os.WEXITSTATUS(status) if os.WIFEXITED(status) else -os.WTERMSIG(status))
    os._exit(0)


def has_loaded_the_project() -> bool:
    """As a plugin of its own does. Forked runs would keep that code, and never see its mutants."""
    root = os.getcwd() + os.sep
    files = (str(getattr(module, "__dict__", {}).get("__file__")) for module in list(sys.modules.values()))
    return any(file.startswith(root) and "site-packages" not in file for file in files)


def say(channel: BinaryIO, number: int) -> None:
    channel.write(b"%d\n" % number)
