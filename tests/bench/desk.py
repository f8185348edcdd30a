#!/usr/bin/env python3
"""Put the desk under 50 people at once, on a remote with 500 open branches that is pushed to every second.

They work with short pauses, then all sign at the same instant, and then work with no pauses.
Exits 1 if a request fails, an acknowledged record is lost, or a target is missed. It reads /proc, so it needs Linux.
"""

from __future__ import annotations

import argparse
import json
import math
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import desk_fixture as fixture
from base_repo import git, git_environment
from desk_client import Browser, Form, Passkey, Refused
from measure import absolute

PAGE_MS = 100
ACKNOWLEDGEMENT_MS = 1000
MEMORY_MB = 200
PAUSE_SECONDS = (0.5, 1.5)
# One action in this many is a signature.
ACTIONS_PER_SIGNATURE = 10
PHASES = {"product": "spec", "engineering": "plan", "qa": "acceptance"}
REPOSITORY = "/r/default"
CHALLENGE, ACKNOWLEDGEMENT = "first POST", "acknowledgement"


class Times:
    """Milliseconds, by the kind of request."""

    def __init__(self) -> None:
        self.of: defaultdict[str, list[float]] = defaultdict(list)

    @contextmanager
    def taking(self, kind: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.of[kind].append((time.perf_counter() - start) * 1000)

    def pages(self) -> list[float]:
        return [it for kind, times in self.of.items() if kind not in (CHALLENGE, ACKNOWLEDGEMENT) for it in times]

    def print(self) -> None:
        for kind, times in [*sorted(self.of.items()), ("all pages", self.pages())]:
            figures = "".join(f"   {name} {percentile(times, share):6.0f}" for name, share in (("p50", 50), ("p95", 95), ("max", 100)))
            print(f"  {kind:22}{len(times):6}{figures} ms", flush=True)


def percentile(times: list[float], share: int) -> float:
    return sorted(times)[math.ceil(len(times) * share / 100) - 1] if times else math.inf


def address(slug: str, below: str = "") -> str:
    return f"{REPOSITORY}/d/{slug}{below}?branch={slug}"


@dataclass
class Person:
    browser: Browser
    phase: str
    # Nobody else signs these.
    to_sign: list[str]
    chance: random.Random
    # Each record that the desk acknowledged, and its delivery.
    acknowledged: dict[str, str] = field(default_factory=dict)

    def work(self, times: Times, seconds: float, pause: tuple[float, float], spare: int) -> None:
        """It leaves `spare` deliveries unsigned."""
        end = time.monotonic() + seconds
        time.sleep(self.chance.uniform(0, pause[1]))
        while time.monotonic() < end:
            if len(self.to_sign) > spare and self.chance.randrange(ACTIONS_PER_SIGNATURE) == 0:
                self.sign(times, lambda: time.sleep(self.chance.uniform(*pause)))
            else:
                self.browse(times)
            time.sleep(self.chance.uniform(*pause))

    def browse(self, times: Times) -> None:
        slug = fixture.slug(fixture.LANDED + self.chance.randrange(fixture.BRANCHES))
        kind, path, text = self.chance.choice([
            ("inbox", "/", "Limit the orders"),
            ("open list", REPOSITORY, "Limit the orders"),
            ("dossier", address(slug), "Limit the orders"),
            ("spec", address(slug, "/spec"), 'id="decide"'),
            ("acceptance", address(self.chance.choice(TESTED), "/acceptance"), 'id="decide"'),
        ])
        self.load(times, kind, path, text)

    def load(self, times: Times, kind: str, path: str, text: str) -> str:
        with times.taking(kind):
            page = self.browser.get(path)
        if text not in page:
            raise Refused(f"{path} does not say {text!r}: {page[-1500:]}")
        return page

    def sign(self, times: Times, wait: Callable[[], object]) -> None:
        """It waits where a person would: before they press the button, and while their passkey asks."""
        slug = self.to_sign.pop()
        form = Form.to_approve(self.load(times, self.phase, address(slug, f"/{self.phase}"), 'id="decide"'))
        wait()
        with times.taking(CHALLENGE):
            first = self.browser.post(form)
        form = self.browser.answered(form, first)
        wait()
        with times.taking(ACKNOWLEDGEMENT):
            done = self.browser.post(form)["go"]
        self.acknowledged[done.rpartition("done=")[2]] = slug
        self.load(times, "dossier after signing", done, "Your signature is in the ledger")


TESTED = fixture.waiting_for("acceptance")


class Desk:
    def __init__(self, argv: list[str | Path], log: Path) -> None:
        start = time.perf_counter()
        with log.open("wb") as file:
            self.process = subprocess.Popen([*argv, "--listen", "127.0.0.1:0"], env=git_environment(), stderr=file)
        while not (found := re.search(r"listening on 127.0.0.1:(\d+)", log.read_text(encoding="utf-8"))):
            if self.process.poll() is not None:
                sys.exit(f"the desk did not start: {log.read_text(encoding='utf-8')}")
            time.sleep(0.01)
        self.port, self.start_seconds = int(found[1]), time.perf_counter() - start

    def peak_mb(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text(encoding="utf-8")
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6

    def cpu_seconds(self) -> tuple[float, float]:
        """Its own, and that of each `git` that it has run."""
        fields = Path(f"/proc/{self.process.pid}/stat").read_text(encoding="utf-8").rpartition(")")[2].split()
        user, system, git_user, git_system = (int(ticks) / os.sysconf("SC_CLK_TCK") for ticks in fields[11:15])
        return user + system, git_user + git_system

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()


def gather(port: int) -> list[Person]:
    people = []
    for number, (name, role) in enumerate(fixture.PEOPLE.items()):
        peers = [other for other, held in fixture.PEOPLE.items() if held == role]
        browser = Browser(port, f"192.0.2.{number + 1}", Passkey(name))
        browser.log_in()
        to_sign = fixture.waiting_for(PHASES[role])[peers.index(name)::len(peers)]
        people.append(Person(browser, PHASES[role], to_sign, random.Random(number)))
    return people


def push_each_second(team: Path, remote: Path, stop: threading.Event) -> None:
    for ref in git(team, "for-each-ref", "--format=%(refname)", "refs/later").split():
        if stop.wait(1):
            return
        git(team, "push", "--quiet", str(remote), f"{ref}:refs/heads/{ref.rpartition('/')[2]}")


def stage(title: str, desk: Desk, people: list[Person], act: Callable[[Person, Times], None]) -> Times:
    times, start, before = Times(), time.perf_counter(), desk.cpu_seconds()
    with ThreadPoolExecutor(len(people)) as pool:
        list(pool.map(lambda person: act(person, times), people))
    seconds, requests = time.perf_counter() - start, sum(map(len, times.of.values()))
    own, of_git = ((after - earlier) / seconds for earlier, after in zip(before, desk.cpu_seconds(), strict=True))
    print(f"{title}: {requests / seconds:.0f} requests a second, on {own:.2f} cores and {of_git:.2f} for git. "
          f"Peak so far {desk.peak_mb():.0f} MB")
    times.print()
    return times


def audit(browser: Browser) -> None:
    """The pages that cost what a range of history holds, for one person."""
    times = Times()
    for kind, path in [("landed list", "/landed"), ("landed dossier", f"/d/{fixture.slug(fixture.LANDED // 2)}"),
                       ("audit pack", "/pack")] * 3:
        with times.taking(kind):
            browser.request("GET", REPOSITORY + path)
    print("Alone:", ", ".join(f"{kind} {percentile(it, 50):.0f} ms" for kind, it in times.of.items()))


def lost(tool: list[str], remote: Path, acknowledged: dict[str, str]) -> list[str]:
    """The records that the gate does not count, when it is run in the remote itself."""
    def counts(record: str) -> bool:
        argv = [*tool, "--format", "json", "merge-check", "--base", "main", "--head", acknowledged[record]]
        verdict = json.loads(subprocess.run(argv, cwd=remote, env=git_environment() | {"XDG_STATE_HOME": str(remote.parent)},
                                            stdout=subprocess.PIPE, check=False).stdout)
        steps = (step for delivery in verdict["deliveries"] for step in delivery["steps"])
        return any(signature["record"] == record for step in steps for signature in step.get("counted", []))

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return [record for record, is_counted in zip(acknowledged, pool.map(counts, acknowledged), strict=True) if not is_counted]


def measure(countersign: Path, home: Path, scratch: Path, seconds: float) -> list[str]:
    """Returns what was missed."""
    remote, tool = scratch / "remote.git", [str(countersign), *fixture.policy_options(home)]
    git(scratch, "clone", "--quiet", "--bare", str(home / "team.git"), str(remote))
    serve: list[str | Path] = [*tool, "serve", "--remote", remote, "--data", scratch / "data"]
    first = Desk(serve, scratch / "log")
    first.stop()
    desk, stop = Desk(serve, scratch / "log"), threading.Event()
    print(f"It starts in {first.start_seconds:.1f} s with no mirror, and in {desk.start_seconds:.1f} s with one")
    try:
        with ThreadPoolExecutor(1) as pool:
            people = gather(desk.port)
            pushing, together = pool.submit(push_each_second, home / "team.git", remote, stop), threading.Barrier(len(people), timeout=60)
            try:
                steady = stage("With pauses", desk, people, lambda it, times: it.work(times, seconds, PAUSE_SECONDS, 2))
                burst = stage("All sign at once", desk, people, lambda it, times: it.sign(times, together.wait))
                stage("With no pauses", desk, people, lambda it, times: it.work(times, seconds / 4, (0, 0), 0))
            finally:
                stop.set()
            pushing.result()
        peak = desk.peak_mb()
        audit(people[0].browser)
        print(f"Peak RSS after those audits too: {desk.peak_mb():.0f} MB")
    finally:
        # Killed, so that only what it had pushed can count.
        desk.process.kill()
        desk.process.wait()
    acknowledged = {record: slug for person in people for record, slug in person.acknowledged.items()}
    missing = lost(tool, remote, acknowledged)
    print(f"Peak RSS {peak:.0f} MB. Of {len(acknowledged)} acknowledged records, {len(missing)} are lost", *missing)
    misses = {
        "records": bool(missing),
        "pages": percentile(steady.pages(), 95) > PAGE_MS,
        "acknowledgement": max(steady.of[ACKNOWLEDGEMENT] + burst.of[ACKNOWLEDGEMENT]) > ACKNOWLEDGEMENT_MS,
        "memory": peak > MEMORY_MB,
    }
    return [name for name, is_missed in misses.items() if is_missed]


def main(project: fixture.Project = fixture.SYNTHETIC) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("countersign", "sign_deliveries", "work"):
        parser.add_argument(name, type=absolute)
    parser.add_argument("--seconds", type=float, default=30, help="how long they work with pauses")
    parser.add_argument("--aged", action="store_true", help="give the repository the past of age.py")
    args = parser.parse_args()
    home = args.work / ("desk-aged" if args.aged else "desk")
    if not (home / "built").exists():
        shutil.rmtree(home, ignore_errors=True)
        fixture.build(home, args.sign_deliveries, project, args.aged)
        (home / "built").touch()
    with tempfile.TemporaryDirectory(dir=args.work) as scratch:
        missed = measure(args.countersign, home, Path(scratch), args.seconds)
    sys.exit(f"Missed: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
