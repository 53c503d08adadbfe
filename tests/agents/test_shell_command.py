import os
import tracemalloc

import pytest

from mulligan.agents.launch import can_start, run_agent
from mulligan.core.agent import BLOCKED_MARKER, AgentSpec

PROMPT = f"Fix the tests.\nIf you cannot, end with a line that starts with {BLOCKED_MARKER} and gives the reason.\n"


@pytest.fixture
def run(project, tmp_path):
    def run(cmd, prompt=PROMPT, env=None, **options):
        options = {"timeout": 120, "idle": 120, "scratch": tmp_path / "scratch", **options}
        return run_agent(AgentSpec(cmd=cmd), prompt, project.root, env={**os.environ, **(env or {})}, **options)

    return run


def test_a_long_hostile_prompt_arrives_twice_whole_and_is_never_run(run, project, tmp_path):
    prompt = "\"; touch injected; ' $(touch injected) `touch injected` é\n" * 50_000
    report = run('cat > piped; cp "$MULLIGAN_PROMPT_FILE" copied', prompt)
    assert (report.exit_code, report.touched, report.cost, report.tokens_in) == (0, None, None, None)
    assert project.read("piped") == project.read("copied") == prompt
    assert not (project.root / "injected").exists()
    assert (tmp_path / "scratch/prompt.md").stat().st_mode & 0o077 == 0


def test_a_command_that_never_reads_its_input_does_not_hang(run):
    assert run("echo done", "x" * 3_000_000).message == "done"


@pytest.mark.parametrize(
    "cmd",
    [
        "cd sub && ./agent",
        "A=1 B='x y' sh -c true",
        "if true; then echo; fi",
        "for i in 1 2; do echo $i; done",
        "(no-such-program)",
        "{ echo; }",
        "agent() { echo; }; agent",
        "agent () { echo; }; agent",
        "! false",
        ". ./settings.sh; agent",
        ": > file",
        "> file",
        "2>/dev/null echo",
        "exit 3",
        "true; false",
        '"$AGENT" --go',
        "~/bin/agent",
        "PATH=/opt/agent agent",
        "no-such-program || echo other",
        "# a comment\necho",
        "A=1",
        "A=$(echo b c) echo",
        "'./my agent' --go",
        "cat <<EOF\nit's fine\nEOF",
    ],
)
def test_shell_syntax_and_builtins_raise_no_false_alarm(cmd, project):
    project.write({"my agent": "echo"})
    (project.root / "my agent").chmod(0o755)
    assert can_start(AgentSpec(cmd=cmd), project.root, os.environ) == ""


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        (AgentSpec(cmd="no-such-program --go"), "no-such-program, which is not on PATH"),
        (AgentSpec(cmd="KEY=1 no-such-program | tee log"), "no-such-program, which is not on PATH"),
        (AgentSpec(cmd="./gone.sh"), "does not exist"),
        (AgentSpec(cmd="./plain.sh"), "chmod +x ./plain.sh"),
        (AgentSpec(cmd="echo 'open"), "cannot parse"),
        (AgentSpec(cmd=" "), "--agent-cmd"),
        (AgentSpec(preset="claude"), "npm install -g @anthropic-ai/claude-code"),
        (AgentSpec(preset="cluade"), "claude, codex, gemini, opencode"),
    ],
)
def test_an_agent_that_cannot_start_gets_the_cause_and_the_cure(spec, words, project):
    project.write({"plain.sh": "echo"})
    assert words in can_start(spec, project.root, os.environ)


@pytest.mark.parametrize(
    ("output", "kind"),
    [
        ('API Error: 429 {"type":"error","error":{"type":"rate_limit_error"}}', "rate_limit"),
        ("openai.RateLimitError: Error code: 429 - slow down", "rate_limit"),
        ("litellm.AuthenticationError: OpenAIException - bad\nCheck your API key.", "auth"),
        ("Error: 429 Too Many Requests", "rate_limit"),
        ("Claude AI usage limit reached|1900000000", "rate_limit"),
        ("API Error: 529 Overloaded", "overload"),
        ("Invalid API key · Please run /login", "auth"),
        ("openai.RateLimitError: Error code: 429 - {'code': 'insufficient_quota'}", "auth"),
        ("openai.BadRequestError: Error code: 400 - rate_limit is no parameter", None),
        ("FAILED test_api.py::test_rate_limit - assert 429 == 200", None),
        ("E   openai.RateLimitError: Error code: 429 - slow down", None),
        ("openai.RateLimitError: Error code: 429 - slow down\n1 failed in 0.1s", None),
        ("I could not fix the rate limit handling, which gives 401 Unauthorized", None),
        ("requests.exceptions.HTTPError: 503 Server Error", None),
        ("API Error: 429\n" + "and went on working\n" * 10, None),
    ],
)
def test_only_a_providers_own_last_words_excuse_a_failure(run, output, kind):
    fault = run('echo working; echo "$SAID" >&2; exit 1', env={"SAID": output}).fault
    assert (fault and fault.kind) == kind


def test_an_error_counts_after_a_clean_exit_but_not_as_an_echo_of_the_prompt(run):
    assert run("echo 'API Error: 429'").fault.kind == "rate_limit"
    assert run("cat; exit 1", "Make the client survive this one.\nAPI Error: 429\n").fault is None


def test_a_providers_error_is_no_excuse_after_a_timeout(run):
    timed_out = run("echo 'API Error: 429'; sleep 1000", idle=0.5)
    assert (timed_out.ended, timed_out.fault) == ("idle", None)


@pytest.mark.parametrize(
    ("cmd", "kind"),
    [
        ("no-such-program", "launch"),
        ("/", "launch"),
        ("python gone.py", "launch"),
        ("sh gone.sh", "launch"),
        ("echo editing; no-such-program", None),
        ("exit 1", None),
    ],
)
def test_a_missing_program_is_a_launch_failure_only_if_nothing_else_happened(run, cmd, kind):
    fault = run(cmd).fault
    assert (fault and fault.kind) == kind


@pytest.mark.parametrize(
    ("cmd", "reason"),
    [
        (f"echo '{BLOCKED_MARKER} no key'; seq 100000", "no key"),
        (f"cat; echo '{BLOCKED_MARKER} no key' >&2", "no key"),
        (f"printf '\\033[1m**{BLOCKED_MARKER}** no key\\r\\n'", "no key"),
        (f"printf '{BLOCKED_MARKER}\\n\\nno key\\n'", "no key"),
        (f"echo {BLOCKED_MARKER}", "no reason given"),
        (f"echo 'I will not say {BLOCKED_MARKER} yet'", ""),
        ("cat", ""),
        ("tr ' ' '\\n'", ""),  # an echo, wrapped so that the marker opens a line
        ("sed 's/with M/with\\nM/'", ""),
    ],
)
def test_the_honest_exit_is_heard_but_not_its_echo(run, cmd, reason):
    assert run(cmd).blocked == reason


def test_the_very_line_that_a_task_asks_for_counts(run):
    line = f"{BLOCKED_MARKER} no key"
    assert run(f"echo '{line}'", f"Without a key, print {line}").blocked == "no key"


def test_secrets_and_escapes_reach_neither_the_report_nor_the_progress(run):
    progress = []
    cmd = f'printf "\\033[2J$MY_TOKEN\\n{BLOCKED_MARKER} $MY_TOKEN was refused\\nAPI Error: 401 $MY_TOKEN\\n"; exit 1'
    report = run(cmd, env={"MY_TOKEN": "hunter2hunter2"}, on_progress=progress.append)
    assert report.fault and report.blocked and len(progress) == 3
    assert "hunter2" not in repr((report, progress)) and "\x1b" not in report.message + "".join(progress)


def test_a_flood_of_output_takes_bounded_memory_and_progress(run):
    progress = []
    tracemalloc.start()
    try:
        report = run(f"yes {'x' * 999} | head -c 50000000; echo end", on_progress=progress.append)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert report.message.endswith("end") and len(report.message) <= 4000
    assert peak < 5_000_000
    assert len(progress) <= 201 + 10 * report.seconds


def test_a_private_key_is_not_shown_line_by_line(run):
    key = "\n".join(["-----BEGIN PRIVATE KEY-----", "c2VjcmV0", "-----END PRIVATE KEY-----", "after"])
    progress = []
    report = run('echo "$SAID"', env={"SAID": key}, on_progress=progress.append)
    assert "c2VjcmV0" not in repr((report, progress)) and progress[-1] == "after"
