"""Scenarios for the official MCP client. Usage: client.py SCENARIO COUNTERSIGN ROOT."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from mcp import Client, MCPError, StdioServerParameters

SCENARIO, PROGRAM, ROOT = sys.argv[1], sys.argv[2], Path(sys.argv[3])
SLUG = "password-reset"
SPEC = ".countersign/specs/auth.md"
CRITERION = "AC-AUTH-7KQ2M-002"


async def call(client: Client, tool: str, *, fails: bool = False, **arguments: Any) -> Any:
    result = await client.call_tool(tool, arguments)
    assert bool(result.is_error) == fails, result
    return result.structured_content


def command(*arguments: str) -> Any:
    line = [PROGRAM, *arguments, "--format", "json"]
    return json.loads(subprocess.run(line, cwd=ROOT, capture_output=True, check=False).stdout)


def all_files() -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in ROOT.rglob("*") if path.is_file()}


async def catalogue(client: Client) -> None:
    tools = (await client.list_tools()).tools
    reads = ["status", "criteria", "check", "trace", "proposal_check", "remediation_brief"]
    marks = {tool.name: tool.annotations and tool.annotations.read_only_hint for tool in tools}
    assert marks == dict.fromkeys(reads, True) | {"verify": False}, marks
    for name in ["approve", "accept", "attest"]:
        try:
            await client.call_tool(name, {})
        except MCPError as error:
            assert "no tool named" in str(error)
        else:
            raise AssertionError(f"{name} was answered")


async def mending(client: Client) -> None:
    report, script = ROOT / "tests/report.xml", ROOT / "tests/run.sh"
    passing = report.read_text()
    report.write_text(passing.replace('refused"/>', 'refused"><failure message="got 200"/></testcase>'))
    script.write_text("echo key=$MODEL_API_KEY\n" + script.read_text())
    failed = await call(client, "verify")
    assert (failed["outcome"], failed["log"]) == ("blocked", "key=\n"), failed

    before = all_files()
    # The lead time is running, so the later answer may be a second ahead.
    printed, status = command("status"), await call(client, "status")
    assert status["deliveries"][0]["lead_time"].pop("seconds") >= printed["deliveries"][0]["lead_time"].pop("seconds")
    assert status == printed
    verdict, answer = command("check", SLUG), await call(client, "check", delivery=SLUG)
    assert answer["lead_time"].pop("seconds") >= verdict["lead_time"].pop("seconds")
    assert answer == verdict
    trace = await call(client, "trace", junit=["build/junit.xml"])
    assert trace == command("trace", "--junit", "build/junit.xml")
    assert {traced["id"]: traced["status"] for traced in trace["ids"]}[CRITERION] == "failing"
    brief = await call(client, "remediation_brief", criterion=CRITERION)
    assert brief["last_run"]["status"] == "failing", brief
    assert "31 minutes" in brief["criterion"]["text"]
    assert brief["mutation"] is None
    unknown = await call(client, "remediation_brief", criterion="AC-NONE-001", fails=True)
    assert unknown["findings"][0]["code"] == "id-dangling"
    assert all_files() == before

    report.write_text(passing)
    assert (await call(client, "verify", delivery=SLUG))["outcome"] == "passed"
    criteria = (await call(client, "criteria"))["criteria"]
    assert [it["tests"] and it["tests"]["status"] for it in criteria] == ["passing", "passing", None]
    assert (await call(client, "check", delivery=SLUG))["findings"][0]["code"] == "approval-missing"

    plan = ROOT / f".countersign/deliveries/{SLUG}/plan.md"
    plan.write_text(plan.read_text().replace(f", {CRITERION}", ""))
    brief = await call(client, "remediation_brief", criterion=CRITERION)
    assert [finding["code"] for finding in brief["criterion"]["findings"]] == ["criterion-unmapped"], brief


async def proposal(client: Client) -> None:
    step = {"description": "Mail a link", "requirements": ["REQ-AUTH-7KQ2M-001"], "tests": ["t"], "paths": ["src/a.py"]}
    plan = {"spec_hash": (await call(client, "criteria", spec=SPEC))["hash"], "summary": "Reset", "steps": [step]}
    checked = await call(client, "proposal_check", spec=SPEC, proposal=plan)
    assert checked["consistent"], checked
    stale = await call(client, "proposal_check", spec=SPEC, proposal=plan | {"spec_hash": "0" * 64})
    assert [revision["code"] for revision in stale["revisions"]] == ["stale-spec"]
    assert "colour" in (await call(client, "proposal_check", spec=SPEC, proposal={"colour": 1}, fails=True))["error"]


async def contents(client: Client) -> None:
    spec = json.dumps({"requirements": [{"id": "R-1", "text": "It opens", "tests": ["test_opens"]}]})
    report = "<testsuite><testcase name='test_opens'>{}</testcase></testsuite>"
    before = all_files()
    for inside, conforms in [("", True), ("<failure/>", False)]:
        trace = await call(client, "trace", spec_texts=[spec], junit_texts=[report.format(inside)])
        assert (trace["summary"]["conforming"], list(trace["specs"])) == (conforms, ["spec-1"]), trace
    assert not (await call(client, "trace", spec_texts=[spec]))["summary"]["conforming"]
    step = {"description": "Open", "requirements": ["R-1"], "tests": ["test_opens"], "paths": ["src/a.py"]}
    plan = {"spec_hash": (await call(client, "criteria", spec_text=spec))["hash"], "steps": [step]}
    assert (await call(client, "proposal_check", spec_text=spec, proposal=plan))["consistent"]
    assert "report-1" in (await call(client, "trace", spec_texts=[spec], junit_texts=["<a"], fails=True))["error"]
    assert "one of" in (await call(client, "proposal_check", proposal=plan, fails=True))["error"]
    assert "one of" in (await call(client, "criteria", spec=SPEC, spec_text=spec, fails=True))["error"]
    assert all_files() == before


async def confinement(client: Client) -> None:
    outside = ROOT.parent / "outside.md"
    for copy in [outside, ROOT / ".git/spec.md"]:
        copy.write_text((ROOT / SPEC).read_text())
    (ROOT / "link.md").symlink_to(outside)
    (ROOT / "up").symlink_to(ROOT.parent)
    for path in [SPEC, str(ROOT.resolve() / SPEC)]:
        await call(client, "criteria", spec=path)
    for path in ["../outside.md", str(outside), "link.md", "up/outside.md", ".git/spec.md", "src", "none.md", ""]:
        for refusal in [
            await call(client, "criteria", spec=path, fails=True),
            await call(client, "proposal_check", spec=path, proposal={}, fails=True),
            await call(client, "trace", junit=[path], fails=True),
            await call(client, "trace", junit=["tests/report.xml"], specs=[path], fails=True),
        ]:
            assert "not a file inside the project" in refusal["error"], refusal
    await call(client, "trace", junit=["tests/report.xml"])
    (ROOT / "SPEC.md").symlink_to(outside)
    await call(client, "trace", junit=["tests/report.xml"], fails=True)
    assert "unknown field" in (await call(client, "status", root="..", fails=True))["error"]
    assert "in the arguments" in (await call(client, "check", delivery="../other", fails=True))["error"]


async def cancellation(client: Client) -> None:
    script, alive = ROOT / "tests/run.sh", ROOT.parent / "alive"
    quick = script.read_text()
    os.mkfifo(alive)
    script.write_text("sleep 600 >../alive\n")
    verifying = asyncio.create_task(call(client, "verify"))
    with await asyncio.to_thread(alive.open) as pipe:
        await call(client, "status")
        verifying.cancel()
        # The pipe ends when the test's process has.
        assert await asyncio.to_thread(pipe.read) == ""
    script.write_text(quick)
    assert (await call(client, "verify"))["outcome"] == "passed"


async def specs(client: Client) -> None:
    test = ROOT / "tests/test_total.py"
    (ROOT / ".gitignore").write_text("__pycache__/\n")
    (ROOT / "ACCEPTANCE.md").write_text("## Acceptance criteria\n\n- AC-1: Totals multiply.\n")
    (ROOT / "shop").mkdir()
    (ROOT / "shop/__init__.py").write_text("def total(price, count):\n    return price * count\n")
    test.write_text("from shop import total\n\n\ndef test_total():  # AC-1\n    total(2, 3)\n")

    async def standing() -> tuple[Any, Any]:
        status = await call(client, "status")
        return status["criteria"][0]["strength"], status["stale"]

    assert await standing() == (None, True)
    assert (await call(client, "remediation_brief", criterion="AC-1"))["next"]["code"] == "strength-missing"
    assert await call(client, "verify") == command("strength")
    assert await standing() == ("weak", False)
    [listed] = (await call(client, "criteria"))["criteria"]
    assert (listed["cited_by_tests"], listed["grade"]["strength"]) == (["tests/test_total.py:4"], "weak"), listed
    brief = await call(client, "remediation_brief", criterion="AC-1")
    assert brief["mutation"]["survivors"], brief
    unknown = await call(client, "remediation_brief", criterion="AC-2", fails=True)
    assert unknown["findings"][0]["code"] == "id-dangling"

    test.write_text(test.read_text().replace("total(2, 3)", "assert total(2, 3) == 7"))
    assert await standing() == ("weak", True)
    assert (await call(client, "verify"))["findings"][0]["code"] == "strength-short"
    test.write_text(test.read_text().replace("7", "6"))
    assert (await call(client, "verify"))["outcome"] == "passed"
    assert await standing() == ("kept", False)

    (ROOT.parent / "outside.md").write_text("## Acceptance criteria\n\n- AC-5: It is private.\n")
    (ROOT / "SPEC.md").symlink_to(ROOT.parent / "outside.md")
    assert "not a file inside the project" in (await call(client, "criteria", fails=True))["error"]


async def main() -> None:
    scenarios = {it.__name__: it for it in [catalogue, mending, proposal, contents, confinement, cancellation, specs]}
    arguments, secrets = ["mcp", "--root", str(ROOT)], {"MODEL_API_KEY": "secret"}
    async with Client(StdioServerParameters(command=PROGRAM, args=arguments, env=secrets, cwd=ROOT.parent)) as client:
        await scenarios[SCENARIO](client)


asyncio.run(main())
