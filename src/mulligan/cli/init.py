"""`mulligan init`."""

import shutil
from pathlib import Path

import click

from mulligan.core.errors import MulliganError, UsageError

_NAME = "mulligan.toml"


@click.command(epilog="Example: mulligan init --hooks --ci")
@click.option("--verify", "checks", multiple=True, metavar="CMD", help="The test command, if not the one it finds.")
@click.option("--hooks/--no-hooks", default=None, help="Add live hooks for each agent that it finds, or do not ask.")
@click.option("--ci/--no-ci", default=None, help="Write a GitHub workflow that judges pull requests, or do not ask.")
def command(checks: tuple[str, ...], hooks: bool | None, ci: bool | None) -> None:
    """Find your agents and tests, try the tests, write mulligan.toml, and offer the hooks and a CI file."""
    from mulligan.agents.launch import PRESETS
    from mulligan.runs.start import here

    if any(not check.strip() for check in checks):
        raise UsageError("--verify is empty; give it a command or leave it out")
    root = here()
    agents = [name for name in PRESETS if shutil.which(name)]
    existing = _existing_policy(root)
    only_adds_guards = (hooks or ci) and not checks
    if existing and not only_adds_guards:
        raise UsageError(f"{existing}; `mulligan init --hooks --ci` adds the rest")
    _say("agents", ", ".join(agents) or f"none was found on PATH; set `agent` or `agent_cmd` in {_NAME}")
    if not existing:
        _write_policy(root, checks, agents)
    _offer_hooks(root, agents, hooks)
    _offer_workflow(root, ci)
    click.echo('\nNext: mulligan run "fix the failing tests"')


def _existing_policy(root: Path) -> str:
    from mulligan.config import find_policy
    from mulligan.config.parse import read_file

    if (root / _NAME).exists() or (root / _NAME).is_symlink():
        return f"{root / _NAME} exists already; edit it, or move it aside to start again"
    if find_policy(lambda name: read_file(root / name) if (root / name).exists() else None):
        return f"pyproject.toml has a [tool.mulligan] table, which {_NAME} would hide; edit that instead"
    return ""


def _write_policy(root: Path, checks: tuple[str, ...], agents: list[str]) -> None:
    from mulligan.agents.launch import PRESETS
    from mulligan.config.starter import policy_text
    from mulligan.supervisor.first_look import first_look
    from mulligan.supervisor.usual import find_check

    checks = checks or tuple(filter(None, [find_check(root)]))
    if not checks:
        _say("tests", f"no test command was found; set `verify` in {_NAME}")
    red: list[str] = []
    for check in checks:
        try:
            _say("tests", f"trying `{check}` (Ctrl-C skips this)")
            look = first_look(check, root)
        except KeyboardInterrupt:
            _say("", "skipped")
            continue
        red += look.red
        for line in look.account:
            _say("", line)
    _create(root / _NAME, policy_text(checks, agents, PRESETS, red))
    _say("config", f"wrote {_NAME}; there you can also set a budget, and a `reviewer` for a second opinion")


def _offer_hooks(root: Path, agents: list[str], wanted: bool | None) -> None:
    from mulligan.cli._origin import how_to_keep
    from mulligan.hook.agents import agent_named
    from mulligan.hook.install import install
    from mulligan.hook.plugins import installed_plugin

    added = False
    for name in agents:
        agent = agent_named(name)
        if installed_plugin(name, root):
            _say("hooks", f"{agent.TITLE} has the plug-in already; `mulligan doctor` says whether it fires")
            continue
        if not _agrees(wanted, f"Guard your conversations with {agent.TITLE} in this project?"):
            _say("hooks", f"to add them for {agent.TITLE}: mulligan install {name}")
            continue
        try:
            file, _ = install(agent, root)
        except MulliganError as error:  # one agent's broken settings need not keep the rest unguarded
            _say("hooks", f"none for {agent.TITLE}: {error}")
            continue
        added = True
        _say("hooks", f"in {file.relative_to(root)}, from {agent.TITLE}'s next start")
        for step in agent.obstacles(file, root):
            _say("to do", step)
    if added and (advice := how_to_keep()):
        _say("to do", advice)


def _offer_workflow(root: Path, wanted: bool | None) -> None:
    from mulligan.cli._origin import origin
    from mulligan.config.starter import UNKNOWN_ACTION, WORKFLOW_FILE, workflow_text
    from mulligan.hook.places import checkout_above

    top, _ = checkout_above(str(root))
    file = Path(top, WORKFLOW_FILE)
    if not top:
        _say("CI", "this is no git repository, so there are no pull requests to judge")
    elif file.exists():
        _say("CI", f"{WORKFLOW_FILE} is there already")
    elif _agrees(wanted, "Write a GitHub workflow that fails a pull request which games its tests?"):
        action = origin().action
        _create(file, workflow_text(action or UNKNOWN_ACTION))
        _say("CI", f"wrote {WORKFLOW_FILE}")
        if not action:
            _say("to do", f"in that file, replace {UNKNOWN_ACTION} by where GitHub can get Mulligan")
    else:
        _say("CI", "on GitHub: mulligan init --ci; elsewhere, run: mulligan check --base origin/main --head HEAD")


def _agrees(wanted: bool | None, question: str) -> bool:
    from mulligan.cli._terminal import can_ask

    return can_ask() and click.confirm(question, default=True, err=True) if wanted is None else wanted


def _say(subject: str, text: str) -> None:
    from mulligan.report.safe import safe

    click.echo(f"{subject:8}{safe(text)}")


def _create(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}; check the folder's permissions and space") from None
