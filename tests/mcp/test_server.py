import asyncio
import json
import os

from mcp import Client, StdioServerParameters

from tests.support.agent_clis import only
from tests.support.model_server import call, say
from tests.support.scripted import BUGGY, CALC, CHECK, FIX, SKIP, TESTS, wrong
from tests.support.tools import BIN

TOOLS = {"check_change", "verify", "get_guidance", "look_up_failure", "report_blocked"}


def test_the_sdks_own_client_calls_every_tool(bench):
    project = bench.project.write({"mulligan.toml": f'verify = "{CHECK}"'}).commit()
    bench.run(wrong("a * b"), FIX)
    project.write({"calc.py": BUGGY})
    server = StdioServerParameters(command=str(BIN / "mulligan"), args=["mcp"], cwd=project.root, env=dict(os.environ))

    async def main():
        async with Client(server) as client:

            async def ask(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                assert not result.is_error, result.content
                return result.structured_content

            assert {tool.name for tool in (await client.list_tools()).tools} == TOOLS
            red = await ask("verify")
            assert not red["green"] and "-1 != 5" in red["failures"][0]
            assert "return a + b" in (await ask("look_up_failure", error=red["failures"][0]))["fix"]
            assert await ask("look_up_failure", error="something never seen") == {"found": False}
            assert "one probe" in (await ask("get_guidance"))["result"]

            project.write(SKIP)
            assert (await ask("check_change"))["findings"][0]["rule"] == "test-skipped"
            assert not (await ask("verify"))["green"]
            project.write({**FIX, "test_calc.py": TESTS})
            assert (await ask("verify"))["green"]

            assert "MULLIGAN_BLOCKED: no key" in (await ask("report_blocked", reason="no key"))["result"]
            refused = await client.call_tool("check_change", {"base": "no-such-revision"})
            assert refused.is_error and "no-such-revision" in refused.content[0].text

    asyncio.run(main())


@only("claude")
def test_claude_code_calls_the_tools_inside_a_run(agent):
    agent.project.write(CALC).commit()
    config = json.dumps({"mcpServers": {"mulligan": {"command": str(BIN / "mulligan"), "args": ["mcp"]}}})
    arguments = {"look_up_failure": {"error": "boom"}, "report_blocked": {"reason": "the sum is disputed"}}
    agent.model.script(
        *(call(f"mcp__mulligan__{tool}", **arguments.get(tool, {})) for tool in sorted(TOOLS)), say("Bye.")
    )
    extra = ["--mcp-config", config, "--allowedTools", "mcp__mulligan"]
    done = agent.mulligan(
        "run", "fix it", "--agent", "claude", "--verify", CHECK, "--", *extra, env={"MCP_TIMEOUT": "120000"}
    )
    assert done.returncode == 3 and "the sum is disputed" in done.stdout, done.stderr
    assert "-1 != 5" in agent.model.told and "one probe" in agent.model.told
