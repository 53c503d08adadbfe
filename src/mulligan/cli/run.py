"""`mulligan run`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mulligan.cli import _options

if TYPE_CHECKING:
    from mulligan.core.state import State
    from mulligan.runs.start import Watcher

_EXAMPLES = """\b
Examples:
  mulligan run "fix the failing tests" --agent claude --verify pytest
  mulligan run "add CSV export" --agent codex --verify "npm test" --max-time 2h
  mulligan run "fix the login bug" --agent claude --worktree
  mulligan run "fix the parser" --agent claude -- --model opus
  mulligan run "fix the parser" --agent-acp "gemini --acp"
  mulligan run --plan plan.md --agent-cmd ./my-agent

\b
Exit codes: 0 resolved, 2 bad usage, 3 waiting for a person, 4 blocked by the
environment or the provider, 5 halted, 6 abandoned, 130 interrupted.
"""


class _WithAgentArguments(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        cut = args.index("--") if "--" in args else len(args)
        ctx.meta["agent_args"] = args[cut + 1 :]
        return super().parse_args(ctx, args[:cut])


@click.command(cls=_WithAgentArguments, epilog=_EXAMPLES, options_metavar="[OPTIONS] [-- AGENT_ARGUMENTS]")
@click.argument("task", default="", required=False, metavar="TASK")
@click.option("--worktree", is_flag=True, help="Work in a checkout of its own, from HEAD, and end as a branch.")
@click.option("--verify", multiple=True, metavar="CMD", help="A check to run. Default: the project's test command.")
@click.option("--hidden", multiple=True, metavar="CMD", help="A check that the agent is never shown.")
@click.option(
    "--agent", default="", metavar="NAME", help="claude, codex, gemini, opencode, copilot, or one from the config."
)
@click.option("--agent-cmd", default="", metavar="CMD", help="Any shell command; it gets the prompt on standard input.")
@click.option("--agent-acp", default="", metavar="CMD", help="A command that speaks the Agent Client Protocol.")
@click.option("--review", default="", metavar="AGENT", help="A read-only second opinion on whether the task is done.")
@click.option("--plan", type=click.Path(path_type=Path), metavar="FILE", help="A Markdown plan, run stage by stage.")
@click.option("--allow", multiple=True, metavar="PATH", help="Tests that the agent may change without approval.")
@click.option(
    "--exclude-test", "exclude_tests", multiple=True, metavar="ID", help="A failing test that is not the task."
)
@click.option(
    "--old-failures",
    type=click.Choice(["task", "ask", "ignore"]),
    help="What to do about tests that already fail and that the task does not name. Default: ask.",
)
@click.option(
    "--expectations",
    type=click.Choice(["ask", "note"]),
    help="Whether a change to what a passing test expects needs approval or only a note. Default: ask.",
)
@click.option("--require-proof", is_flag=True, help="Green checks are not enough: a test must show the change.")
@click.option("--expect-fail", is_flag=True, help="The task is to write a test that fails.")
@click.option("--max-attempts", type=click.IntRange(1), metavar="N", help="Cap on attempts. Default: 9.")
@click.option("--max-time", callback=_options.duration, metavar="TIME", help="Cap on time, such as 90m. Default: 8h.")
@click.option("--max-cost", type=float, callback=_options.positive, metavar="DOLLARS", help="Cap on spend.")
@_options.json_output
@click.pass_context
def command(context: click.Context, /, json_output: bool, worktree: bool, **asked: Any) -> int:
    """Give an agent a task, and supervise it until the checks truly pass."""
    from mulligan.cli._runs import see_through
    from mulligan.config import load_policy
    from mulligan.runs.request import Request, specify
    from mulligan.runs.start import here, supervise

    def work(watcher: "Watcher") -> "State":
        root = here()
        spec = specify(Request(**asked, agent_args=context.meta["agent_args"]), root, load_policy(root), watcher.say)
        if worktree:
            from mulligan.batch import single

            return single.supervise(spec, watcher)
        return supervise(spec, watcher)

    return see_through(work, json_output=json_output)
