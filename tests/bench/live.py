#!/usr/bin/env python3
"""Time the live check on a real Gitea: from the end of a signer's push until Gitea's API shows the new status.

It needs `gitea` on PATH. Exits 1 if any try takes over 2 seconds.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

from base_repo import FEATURE_BRANCH, MAIN_BRANCH, git
from chain import LEDGER, SIZES, SLUG, Chain
from measure import Command, absolute

TARGET_SECONDS = 2
SECRET = "only-for-this-benchmark"
# Gitea refuses to run as root.
GITEA_USER = 65534 if os.geteuid() == 0 else None
HOME = "/repos/boss/shop"
SETTINGS = """WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
[picture]
DISABLE_GRAVATAR = true
[cron.update_checker]
ENABLED = false
[webhook]
ALLOWED_HOST_LIST = loopback
[queue]
TYPE = {queue}
"""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def seconds_until(what: str, holds: Callable[[], object]) -> float:
    start = time.perf_counter()
    while time.perf_counter() - start < 60:
        with suppress(OSError):
            if holds():
                return time.perf_counter() - start
        time.sleep(0.04)
    sys.exit(f"Gave up waiting until {what}")


def start(stack: ExitStack, argv: list[str], folder: Path, user: int | None, **variables: str) -> None:
    log = stack.enter_context((folder / "log").open("w"))
    server = subprocess.Popen(argv, cwd=folder, env=os.environ | variables, user=user, stdout=log, stderr=log)
    stack.enter_context(server)
    stack.callback(server.kill)


class Gitea:
    def __init__(self, stack: ExitStack, folder: Path, queue: str) -> None:
        port = free_port()
        self.folder, self.url = folder, f"http://127.0.0.1:{port}"
        folder.mkdir()
        (folder / "app.ini").write_text(SETTINGS.format(folder=folder, port=port, queue=queue), encoding="utf-8")
        if GITEA_USER:
            folder.parent.chmod(0o755)
            for path in (folder, folder / "app.ini"):
                os.chown(path, GITEA_USER, -1)
        program = ["gitea", "--config", str(folder / "app.ini"), "--work-path", str(folder)]
        for words in ("migrate", f"admin user create --admin --username boss --password {SECRET} --email boss@example.com",
                      "admin user generate-access-token --username boss --scopes all --raw"):
            printed = subprocess.check_output([*program, *words.split()], cwd=folder, user=GITEA_USER, text=True,
                                              env=os.environ | {"HOME": str(folder)})
        self.token = printed.split()[-1]
        start(stack, [*program, "web"], folder, GITEA_USER, HOME=str(folder))
        seconds_until("Gitea answers", lambda: self.call("/version"))

    def call(self, path: str, **body: object) -> Any:
        headers = {"Authorization": f"token {self.token}", "Content-Type": "application/json"}
        request = Request(f"{self.url}/api/v1{path}", json.dumps(body).encode() if body else None, headers)
        with build_opener(ProxyHandler({})).open(request) as reply:
            return json.load(reply)

    def open(self, branch: str) -> None:
        seconds_until("the branch is known", lambda: self.call(f"{HOME}/pulls", title=branch, head=branch, base=MAIN_BRANCH))

    def seconds_until_shown(self, commit: str, state: str) -> float:
        path = f"{HOME}/commits/{commit}/status"
        return seconds_until(f"{commit} shows {state}", lambda: self.call(path)["state"] == state)


def serve(stack: ExitStack, chain: Chain, gitea: Gitea, folder: Path, poll: int | None) -> None:
    port, remote = free_port(), f"{gitea.url}/boss/shop.git"
    gitea.call("/user/repos", name="shop", default_branch=MAIN_BRANCH)
    git(chain.repo, "remote", "add", "origin", remote.replace("://", f"://boss:{gitea.token}@"))
    chain.git("push", "origin", MAIN_BRANCH, FEATURE_BRANCH, LEDGER).run()
    gitea.call(f"{HOME}/hooks", type="gitea", active=True, events=["push", "pull_request", "status"],
               config={"url": f"http://127.0.0.1:{port}/hooks/default", "content_type": "json", "secret": SECRET})
    gitea.open(FEATURE_BRANCH)
    folder.mkdir()
    options = f"--remote {remote} --forge gitea --listen 127.0.0.1:{port}".split()
    options += ["--poll", str(poll)] if poll else []
    start(stack, chain.command("serve", *options, "--data", folder / "data").argv, folder, None,
          COUNTERSIGN_STATUS_TOKEN=gitea.token, COUNTERSIGN_WEBHOOK_SECRET=SECRET)


def open_unsigned(chain: Chain, gitea: Gitea, numbers: range) -> None:
    tree = f"{FEATURE_BRANCH}^{{tree}}"
    source = git(chain.repo, "ls-tree", tree, "src")
    others = [line for line in git(chain.repo, "ls-tree", MAIN_BRANCH).splitlines() if not line.endswith("\tsrc")]
    tree = subprocess.check_output(["git", "mktree"], cwd=chain.repo, input="\n".join([*others, source]), text=True).strip()
    heads = {f"other-{n}": git(chain.repo, "commit-tree", "-p", MAIN_BRANCH, "-m", str(n), tree) for n in numbers}
    chain.git("push", "origin", *(f"{commit}:refs/heads/{name}" for name, commit in heads.items())).run()
    # Opening a request runs Gitea's own git hooks, which do nothing for it and take most of its time.
    hooks = gitea.folder / "data/gitea-repositories/boss/shop.git/hooks"
    aside = hooks.rename(hooks.with_name("aside"))
    for name in heads:
        gitea.open(name)
    aside.rename(hooks)
    for commit in heads.values():
        gitea.seconds_until_shown(commit, "failure")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("countersign", type=absolute)
    parser.add_argument("--requests", type=int, nargs="+", default=[1, 31, 101], help="how many are open, in rising order")
    parser.add_argument("--tries", type=int, default=5)
    parser.add_argument("--poll", type=int)
    parser.add_argument("--queue", choices=["channel", "level"], default="level", help="level is Gitea's own default")
    args = parser.parse_args()
    pauses, slowest, count = random.Random(0), 0.0, 1
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        chain = Chain(args.countersign, folder / "chain").build(SIZES["small"])
        gitea, head = Gitea(stack, folder / "gitea", args.queue), git(chain.repo, "rev-parse", FEATURE_BRANCH)
        serve(stack, chain, gitea, folder / "desk", args.poll)
        gitea.seconds_until_shown(head, "success")
        acts: dict[str, tuple[Callable[[], Command], str]] = {
            "withdrawal": (lambda: chain.command("withdraw", SLUG, "acceptance", "--key", chain.out / "qa",
                                                 "--reason", "Not yet"), "failure"),
            "signature": (lambda: chain.approve("acceptance", "qa"), "success"),
        }
        for requests in args.requests:
            if requests > count:
                open_unsigned(chain, gitea, range(count, requests))
            count = max(count, requests)
            times: dict[str, list[float]] = {name: [] for name in acts}
            for name, (act, state) in [*acts.items()] * args.tries:
                # A record's time is in whole seconds, and Gitea's queues slow down as they rest.
                time.sleep(1 + pauses.random())
                act().run()
                chain.git("push", "origin", LEDGER).run()
                times[name].append(gitea.seconds_until_shown(head, state))
            for name, seconds in times.items():
                print(f"{count} open, a {name}: median {statistics.median(seconds):.2f} s, worst {max(seconds):.2f} s", flush=True)
                slowest = max(slowest, *seconds)
    sys.exit(slowest > TARGET_SECONDS)


if __name__ == "__main__":
    main()
