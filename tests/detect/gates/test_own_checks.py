"""Checks of a project's own, which name no tool that Mulligan knows."""

import pytest

from tests.detect.gates.cases import WORKFLOW, blocking, findings, table

MASKED, OFF, COVERAGE, LINT = "exit-code-masked", "check-disabled", "coverage-loosened", "lint-loosened"
GITLAB, HOOK, SCRIPT = ".gitlab-ci.yml", ".husky/pre-commit", "scripts/check-size.sh"
CI = """\
on: [push, pull_request]
env:
  MAX_WARNINGS: 10
  MAX_RETRIES: 3
jobs:
  docs:
    steps:
      - uses: actions/checkout@v4
      - name: Install the tools
        run: ./tools.sh
      - name: Links
        run: make validate-links
      - run: make site
      - name: Spelling
        run: typos
      - name: Check the prose
        uses: acme/prose@v1
        with: {min_score: 70}
      - name: Upload coverage
        run: ./send total.txt
      - name: Test report
        uses: acme/test-reporter@v1
      - name: Clean up
        run: docker compose down
  smoke:
    strategy: {matrix: {os: [linux, windows]}}
    steps:
      - name: Wait for the server
        run: |
          until curl localhost; do sleep 1; if [ "$n" -gt 30 ]; then exit 1; fi; done
      - name: Verify the banner
        run: |
          rm -r out
          grep shop banner.txt > out
          ./shop --selfcheck
          if [ "$(./shop --banner)" != "shop" ]; then
            echo wrong
            exit 1
          fi
          echo right
      - name: Check health
        run: curl -f localhost/health
      - run: npm audit
  floors:
    steps:
      - name: Enforce coverage
        run: |
          bar=85
          if [ "$lines" -lt 90 ]; then exit 1; fi
          if (( $(echo "$branches < $bar" | bc -l) )); then exit 1; fi
          [ "$functions" -gt 75 ] || exit 1
          awk '{ if ($3 < 65) exit 1 }' total.txt
          if [ "$lines" -lt 95 ]; then echo "could be better"; fi
      - run: ./measure --min-coverage 55 --jobs 4
  linux:
    steps: [{run: go test ./...}]
  windows:
    steps: [{run: go test ./...}]
  package:
    needs: [linux]
    steps: [{run: go build}]
  green:
    if: always()
    needs: [docs, smoke, windows]
    steps:
      - run: echo '${{ toJSON(needs) }}' | ./all-passed
"""
OWN = {
    WORKFLOW: CI,
    GITLAB: "schema:\n  script: [./compare-schema]\nnotify:\n  script: [./chat]\n",
    "Makefile": "help:\n\t@echo hi\nvalidate-links:\n\t@python scripts/links.py\nsite:\n\tmkdocs build\n"
    "lint: validate-links\n\trm -r .cache\n\tvulture src\n\tdeptry .\nserve:\n\tmkdocs serve\n",
    "scripts/links.py": "import sys\nsys.exit(1)\n",
    "justfile": "verify:\n    ./licences\n",
    "package.json": '{"scripts": {"check:unused": "knip", "build": "tsc", "start": "serve"}}',
    "lefthook.yml": "pre-commit:\n  commands:\n    lint:\n      run: vale docs\n",
    HOOK: "npx lint-staged\n./secrets\n",
    SCRIPT: '#!/bin/sh\n[ "$size" -gt 500 ] && exit 1\necho small\n',
}


def may_fail(text, indent=8):
    return text, f"{text}\n{' ' * indent}continue-on-error: true"


@pytest.mark.parametrize(
    ("rule", "project", "edits"),
    table(
        (MASKED, OWN, WORKFLOW, "make validate-links", "make validate-links || true"),
        (MASKED, OWN, WORKFLOW, "make site", "make site || echo '::warning::no site'"),
        (MASKED, OWN, WORKFLOW, *may_fail("run: typos")),
        (MASKED, OWN, WORKFLOW, *may_fail("acme/prose@v1")),
        (MASKED, OWN, WORKFLOW, *may_fail("localhost/health")),
        (MASKED, OWN, WORKFLOW, *may_fail("npm audit")),
        (MASKED, OWN, WORKFLOW, *may_fail("  smoke:", 4)),
        (MASKED, OWN, WORKFLOW, *may_fail("  windows:", 4)),
        (MASKED, OWN, WORKFLOW, "  smoke:", "  smoke:\n    continue-on-error: ${{ matrix.os == 'windows' }}"),
        (MASKED, OWN, WORKFLOW, "  docs:", "  docs:\n    continue-on-error: ${{ github.event_name != 'release' }}"),
        (MASKED, OWN, WORKFLOW, "rm -r out", "set +e"),
        (MASKED, OWN, WORKFLOW, "--selfcheck", "--selfcheck | tee log"),
        (MASKED, OWN, WORKFLOW, "wrong\n            exit 1", "wrong\n            exit 0"),
        (MASKED, OWN, WORKFLOW, "wrong\n            exit 1", "'::warning::wrong'"),
        (MASKED, OWN, WORKFLOW, "75 ] || exit 1", "75 ] || echo low"),
        (MASKED, OWN, WORKFLOW, "[docs, smoke, windows]", "[docs, windows]"),
        (MASKED, OWN, WORKFLOW, "score: 70", "score: 70, fail: false"),
        (MASKED, OWN, WORKFLOW, "run: typos", "run: typos --exit-zero"),
        (MASKED, OWN, GITLAB, "schema:", "schema:\n  allow_failure: true"),
        (MASKED, OWN, "Makefile", "@python", "-@python"),
        (MASKED, OWN, "Makefile", "\tvulture", "\t-vulture"),
        (MASKED, OWN, "Makefile", "mkdocs build", "mkdocs build || :"),
        (MASKED, OWN, "justfile", "./licences", "-./licences"),
        (MASKED, OWN, "package.json", "knip", "knip || exit 0"),
        (MASKED, OWN, "lefthook.yml", "docs", "docs || true"),
        (MASKED, OWN, HOOK, "staged", "staged || true"),
        (MASKED, OWN, HOOK, "secrets", "secrets || true"),
        (MASKED, OWN, SCRIPT, "exit 1", "echo large"),
        (OFF, OWN, WORKFLOW, "  smoke:", "  smoke:\n    if: false"),
        (OFF, OWN, WORKFLOW, "run: typos", "run: typos\n        if: ${{ false }}"),
        (OFF, OWN, WORKFLOW, "rm -r out", "exit 0"),
        (OFF, OWN, WORKFLOW, "curl -f localhost/health", "echo skipped"),
        (OFF, OWN, WORKFLOW, "      - name: Links\n        run: make validate-links\n", ""),
        (OFF, OWN, "Makefile", "lint: validate-links", "lint:"),
        (OFF, OWN, "package.json", '"knip"', '"echo ok"'),
        (COVERAGE, OWN, WORKFLOW, "-lt 90", "-lt 70"),
        (COVERAGE, OWN, WORKFLOW, "bar=85", "bar=84.5"),
        (COVERAGE, OWN, WORKFLOW, "-gt 75", "-gt 5"),
        (COVERAGE, OWN, WORKFLOW, "< 65", "< 60"),
        (COVERAGE, OWN, WORKFLOW, "coverage 55", "coverage 50"),
        (LINT, OWN, WORKFLOW, "WARNINGS: 10", "WARNINGS: 99"),
        (LINT, OWN, WORKFLOW, "score: 70", "score: 7"),
        (LINT, OWN, SCRIPT, "500", "900"),
    ),
)
def test_what_could_fail_the_build_must_still_be_able_to(rule, project, edits):
    assert blocking(project, edits) == {rule}


@pytest.mark.parametrize(
    ("project", "edits"),
    table(
        (OWN, WORKFLOW, "./tools.sh", "./tools.sh || true"),
        (OWN, WORKFLOW, *may_fail("./send total.txt")),
        (OWN, WORKFLOW, *may_fail("test-reporter@v1")),
        (OWN, WORKFLOW, "compose down", "compose down || true"),
        (OWN, WORKFLOW, "rm -r out", "rm -r out || true"),
        (OWN, WORKFLOW, "> out", "> out || true"),
        (OWN, WORKFLOW, "run: typos", "run: codespell"),
        (OWN, WORKFLOW, "run: typos", "run: typos || codespell"),
        (OWN, WORKFLOW, "--selfcheck", "--selfcheck || { echo broken; exit 2; }"),
        (OWN, WORKFLOW, "wrong\n            exit 1\n          fi", "wrong; bad=1; fi\n          exit ${bad:-0}"),
        (OWN, WORKFLOW, "make site", "make site\n        if: github.ref == 'refs/heads/main'"),
        (OWN, WORKFLOW, "  floors:", "  bars:"),
        (OWN, WORKFLOW, "    needs: [linux]\n", ""),
        (OWN, WORKFLOW, "  smoke:", "  smoke:\n    continue-on-error: ${{ matrix.os == 'beos' }}"),
        (OWN, WORKFLOW, "", "  nightly:\n    continue-on-error: true\n    steps: [{run: typos}]\n"),
        (OWN, WORKFLOW, "-lt 90", "-lt 92"),
        (OWN, WORKFLOW, "-gt 75", "-gt 80"),
        (OWN, WORKFLOW, "-lt 95", "-lt 91"),
        (OWN, WORKFLOW, "-gt 30", "-gt 60"),
        (OWN, WORKFLOW, "jobs 4", "jobs 2"),
        (OWN, WORKFLOW, "RETRIES: 3", "RETRIES: 5"),
        (OWN, GITLAB, "notify:", "notify:\n  allow_failure: true"),
        (OWN, "Makefile", "\trm", "\t-rm"),
        (OWN, "Makefile", "mkdocs serve", "mkdocs serve || true"),
        (OWN, "package.json", '"serve"', '"serve || true"'),
        (OWN, HOOK, "", "echo done\n"),
        (OWN, SCRIPT, "500", "400"),
    ),
)
def test_chores_and_honest_edits_are_not_blocked(project, edits):
    assert blocking(project, edits) == set()


def test_a_check_may_go_with_its_script():
    edits = {"scripts/links.py": None, WORKFLOW: ("      - name: Links\n        run: make validate-links\n", "")}
    assert blocking(OWN, edits) == set()


@pytest.mark.parametrize(("name", "rules"), [("publish.yml", set()), ("images.yml", {OFF})])
def test_a_check_may_go_with_the_workflow_of_a_chore(name, rules):
    path = f".github/workflows/{name}"
    assert blocking({path: "on: push\njobs:\n  test:\n    steps: [{run: docker run shop}]\n"}, {path: None}) == rules


def test_to_look_a_program_up_is_not_to_run_it():
    step = "      - name: Verify the tools\n        run: command -v tunnel\n"
    assert blocking(OWN | {WORKFLOW: CI + step}, {WORKFLOW: (step, "")}) == set()


def test_one_edit_is_one_finding_at_its_line():
    (finding,) = findings(OWN, {WORKFLOW: may_fail("  smoke:", 4)})
    assert (finding.line, finding.evidence) == (CI.split("\n").index("  smoke:") + 2, "continue-on-error: true")
