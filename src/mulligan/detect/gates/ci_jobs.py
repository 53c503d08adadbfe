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
_FAILS_THE_STEP = r"fail([-_]on[-_]errors?|[-_]build)?|exit[-_]code"  # an action's input
_SCRIPT_KEYS = ("script", "run", "command", "commands", "bash", "test_script")
_NAME_KEYS = ("name", "displayName", "label", "job")
_MASKS = {"allow_failure: true", "continueOnError: true", "soft_fail: true", "failure: ignore"}
_SWITCHED_OFF = {"enabled: false", "condition: false", "skip: true", "when: manual", "when: never"}


def github(text: str) -> Tasks:
    """Also Gitea's and Forgejo's workflows, and composite actions."""
    workflow = table(load(text, "yaml"))
    events = _events(workflow.get("on")) if "on" in workflow else ["workflow_call"]
    jobs = {name: table(job) for name, job in (table(workflow, "jobs") or {"action": workflow.get("runs")}).items()}
    after_merge = events == ["push"] and "branches" in table(workflow, "on", "push")
    judged_later = set(re.findall(r"steps\.([\w-]+)\.outcome", text))
    tasks: Tasks = {}
    for name, job in jobs.items():
        fate = _fate(job, Fate(off="" if events else "on:", condition=NO_PULL_REQUESTS * after_merge), events)
        for needed in strings(job.get("needs")):
            if "always()" not in str(job.get("if")):
                fate = fate._replace(off=fate.off or _fate(jobs.get(needed, {}), Fate(), events).off)
        defaults = table(workflow, "defaults", "run") | table(job, "defaults", "run")
        tasks[name] = []
        for number, step in enumerate(map(table, listed(job.get("steps")) or [job])):
            settings = defaults | step
            shell = str(settings.get("shell", ""))
            variables = _variables(workflow.get("env"), job.get("env"), step.get("env"))
            line = str(step.get("run") or _action(str(step.get("uses", "")), table(step, "with")))
            own = _fate(step, fate, events)
            for key, value in table(step, "with").items():
                if re.fullmatch(_FAILS_THE_STEP, key) and value in ("false", "0"):
                    own = own._replace(masked=own.masked or f"{key}: {value}")
            if str(step.get("id")) in judged_later:
                own = own._replace(masked=fate.masked)
            errexit = "{0}" not in shell or bool(re.search(r" -\w*e", shell))
            pipefail = shell == "bash" or "pipefail" in shell
            folder = str(settings.get("working-directory", ""))
            labels = str(step.get("name", number)), str(job.get("name", ""))
            line = _without_expressions(line, variables)
            tasks[name].append(Script(line, own, errexit, pipefail, variables, folder, labels))
    return tasks


def other_ci(text: str) -> Tasks:
    """GitLab, CircleCI, Azure, Travis and their like all keep scripts under a few well-known keys."""
    document = table(load(text, "yaml"))
    scripts = []
    jobs = {name: _extended(job, document) for name, job in document.items()}
    pending: list[tuple[Any, Fate, tuple[str, ...]]] = [(jobs, Fate(), ())]
    while pending:
        node, fate, labels = pending.pop()
        if isinstance(node, list):
            pending += [(item, fate, labels) for item in reversed(node)]
        elif isinstance(node, dict):
            fate = _job_fate(node, fate)
            labels = (*(str(node[key]) for key in _NAME_KEYS if key in node), *labels)
            for key, value in node.items():
                if key in _SCRIPT_KEYS and (lines := strings(value)):
                    variables = _variables(document.get("variables"), node.get("variables"))
                    scripts.append(Script("\n".join(lines), fate, True, True, variables, names=labels))
                else:
                    hidden = node is jobs and key.startswith(".")
                    pending.append((value, fate._replace(off=key) if hidden else fate, (key, *labels)))
    return {"pipeline": scripts}


def _extended(job: Any, document: dict[str, Any]) -> Any:
    """A job of GitLab's, with the keys that it takes from its templates. The nearest one wins."""
    templates, seen = strings(table(job).get("extends")), set()
    while templates:
        if (name := templates.pop()) not in seen:
            seen.add(name)
            job = table(document, name) | job
            templates += strings(table(document, name).get("extends"))
    return job


def _variables(*levels: Any) -> dict[str, str]:
    return {name: value for level in levels for name, value in table(level).items() if isinstance(value, str)}


def _job_fate(job: dict[str, Any], fate: Fate) -> Fate:
    settings = job | _under_every_rule([table(rule) for rule in listed(job.get("rules"))])
    if "1" in strings(table(job, "allow_failure").get("exit_codes")):  # that of an ordinary failure
        settings["allow_failure"] = "true"
    said = {f"{key}: {value}" for key, value in settings.items() if isinstance(value, str)}
    masked, off = min(said & _MASKS, default=fate.masked), min(said & _SWITCHED_OFF, default=fate.off)
    return fate._replace(masked=masked, off=off)


def _under_every_rule(rules: list[dict[str, Any]]) -> dict[str, Any]:
    """What holds for a job of GitLab's, whichever of its rules lets it in. A rule with no condition ends the list."""
    end = next((at + 1 for at, rule in enumerate(rules) if rule.keys() <= {"when", "allow_failure"}), len(rules))
    first, *others = [rule for rule in rules[:end] if rule.get("when") != "never"] or rules[:1] or [{}]
    return {key: value for key, value in first.items() if all(rule.get(key) == value for rule in others)}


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
    if all(truth(str(holder.get("continue-on-error", "false")), event) for event in events or [""]):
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
    if "github-script" in uses:  # its script is JavaScript
        return "exit 1" if "setFailed" in str(inputs.get("script")) else ""
    if given := strings(inputs.get("run") or inputs.get("command") or inputs.get("script")):
        return given[0]
    if not uses or has_word(uses, _PLUMBING):
        return ""
    figures = (key for key, value in inputs.items() if re.fullmatch(r"\d[\d.]*%?", str(value)))
    options = [f"--{key}={inputs[key]}" for key in figures if not re.fullmatch(_FAILS_THE_STEP, key)]
    return " ".join(["uses", uses.partition("@")[0], *options])


def _without_expressions(line: str, variables: dict[str, Any]) -> str:
    def replace(found: re.Match[str]) -> str:
        return str(variables.get(found[1].strip().removeprefix("env."), "$EXPRESSION"))

    return re.sub(r"\$\{\{(.*?)\}\}", replace, line)
