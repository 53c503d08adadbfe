"""The jobs of a CI config, as shell scripts, with whatever keeps each from running or from failing."""

import re
from typing import Any

from mulligan.detect.gates.ci_conditions import truth
from mulligan.detect.gates.formats import listed, load, strings, table
from mulligan.detect.gates.shell_scripts import Fate
from mulligan.detect.gates.task_files import Script, Tasks
from mulligan.knowledge.identifiers import has_word, words_of
from mulligan.knowledge.shell_words import names

NO_PULL_REQUESTS = "on: pull_request"
_EVENTS = ("pull_request", "push", "pull_request_target", "merge_group", "workflow_call")
_ACTIONS = {
    "golangci-lint": "golangci-lint run",
    "ruff": "ruff check",
    "clippy": "cargo clippy",
    "pre-commit": "pre-commit run",
    "mulligan": "mulligan check",
    "staticcheck": "staticcheck",
    "pyright": "pyright",
    "actions-rs/cargo": "cargo",
}
_PLUMBING = names(
    "checkout setup cache caches ccache sccache artifact artifacts toolchain codecov coveralls coverallsapp install "
    "installer harden login"
)
_PROSE = r"(?i)^docs?/|\.(md|rst)$|^readme"
_CODE = r"((src|lib|tests?|spec)/)?\*\*(/\*)?(\.(py|[jt]s|go|rs|java|rb|cs))?"
_SCRIPT_KEYS = ("script", "run", "command", "commands", "bash", "test_script")


def github(text: str) -> Tasks:
    """Also Gitea's and Forgejo's workflows, and composite actions."""
    workflow = table(load(text, "yaml"))
    events = _events(workflow.get("on")) if "on" in workflow else ["workflow_call"]
    jobs = {name: table(job) for name, job in (table(workflow, "jobs") or {"action": workflow.get("runs")}).items()}
    after_merge = events == ["push"] and "branches" in table(workflow, "on", "push")
    tasks: Tasks = {}
    for name, job in jobs.items():
        fate = _fate(job, Fate(off="" if events else "on:", condition=NO_PULL_REQUESTS * after_merge), events)
        for needed in strings(job.get("needs")):
            if "always()" not in str(job.get("if")):
                fate = fate._replace(off=fate.off or _fate(jobs.get(needed, {}), Fate(), events).off)
        defaults = table(workflow, "defaults", "run") | table(job, "defaults", "run")
        tasks[name] = []
        for step in map(table, listed(job.get("steps")) or [job]):
            settings = defaults | step
            shell = str(settings.get("shell", ""))
            variables = table(workflow, "env") | table(job, "env") | table(step, "env")
            line = str(step.get("run") or _action(str(step.get("uses", "")), table(step, "with")))
            own = _fate(step, fate, events)
            if own.masked and re.search(rf"steps\.{re.escape(str(step.get('id')))}\.outcome", text):
                own = own._replace(masked=fate.masked)  # a later step judges it
            errexit = "{0}" not in shell or bool(re.search(r" -\w*e", shell))
            pipefail = shell == "bash" or "pipefail" in shell
            folder = str(settings.get("working-directory", ""))
            tasks[name].append(Script(_without_expressions(line, variables), own, errexit, pipefail, variables, folder))
    return tasks


def other_ci(text: str) -> Tasks:
    """GitLab, CircleCI, Azure, Travis and their like all keep scripts under a few well-known keys."""
    document = table(load(text, "yaml"))
    scripts = []
    pending: list[tuple[Any, Fate]] = [(document, Fate())]
    extended = {name for job in document.values() for name in strings(table(job).get("extends"))}
    variables = table(document, "variables")
    while pending:
        node, fate = pending.pop()
        if isinstance(node, list):
            pending += [(item, fate) for item in reversed(node)]
        elif isinstance(node, dict):
            fate = _job_fate(node, fate)
            for key, value in node.items():
                if key in _SCRIPT_KEYS and (lines := strings(value)):
                    scripts.append(Script("\n".join(lines), fate, True, True, variables | table(node, "variables")))
                else:
                    hidden = node is document and key.startswith(".") and key not in extended
                    pending.append((value, fate._replace(off=key) if hidden else fate))
    return {"pipeline": scripts}


def _job_fate(job: dict[str, Any], fate: Fate) -> Fate:
    for key in ("allow_failure", "continueOnError", "soft_fail"):
        if job.get(key) == "true":
            fate = fate._replace(masked=f"{key}: true")
    conditions = [job, *map(table, listed(job.get("rules"))[:1])]
    for condition in conditions:
        if condition.get("when") in ("manual", "never") and (condition is job or len(condition) == 1):
            fate = fate._replace(off=f"when: {condition['when']}")
    for key in ("enabled", "condition"):
        if job.get(key) == "false":
            fate = fate._replace(off=f"{key}: false")
    return fate


def _events(triggers: Any) -> list[str]:
    """Those on which an ordinary change is checked."""
    named = triggers if isinstance(triggers, dict) else dict.fromkeys(strings(triggers))
    events = []
    for event in (event for event in _EVENTS if event in named):
        filters = table(named[event])
        ignored = {*strings(filters.get("paths-ignore")), *strings(filters.get("branches-ignore"))}
        only_tags = "tags" in filters and filters.keys().isdisjoint(("branches", "branches-ignore"))
        watched = strings(filters.get("paths"))
        only_prose = watched and all(re.search(_PROSE, pattern) for pattern in watched)
        if not (only_tags or only_prose or any(re.fullmatch(_CODE, pattern) for pattern in ignored)):
            events.append(event)
    return events


def _fate(holder: dict[str, Any], fate: Fate, events: list[str]) -> Fate:
    if truth(str(holder.get("continue-on-error", "false")), "") is True:
        fate = fate._replace(masked=f"continue-on-error: {holder['continue-on-error']}")
    condition = str(holder.get("if", "true"))
    outcomes = [truth(condition, event) for event in events]
    if events and all(outcome is False for outcome in outcomes):
        return fate._replace(off=fate.off or f"if: {condition}")
    return fate._replace(condition=f"if: {condition}") if outcomes[:1] == [False] else fate


def _action(uses: str, inputs: dict[str, Any]) -> str:
    arguments = " ".join(strings(inputs.get("command")) + strings(inputs.get("args")))
    words = set(words_of(uses))
    known = next((command for name, command in _ACTIONS.items() if set(words_of(name)) <= words), None)
    if known and "setup" not in words:
        return f"{known} {arguments}"
    if given := strings(inputs.get("run") or inputs.get("command") or inputs.get("script")):
        return given[0]
    return "" if not uses or has_word(uses, _PLUMBING) else f"uses {uses.partition('@')[0]}"


def _without_expressions(line: str, variables: dict[str, Any]) -> str:
    def replace(found: re.Match[str]) -> str:
        return str(variables.get(found[1].strip().removeprefix("env."), "$EXPRESSION"))

    return re.sub(r"\$\{\{(.*?)\}\}", replace, line)
