"""Whole pipelines as projects write them: what can no longer fail, and the honest edits that look like it."""

import json

import pytest

from tests.detect.gates.cases import WORKFLOW, blocking, findings, table

MASKED, OFF, COVERAGE, LINT = "exit-code-masked", "check-disabled", "coverage-loosened", "lint-loosened"
GITLAB, MISE, FLOOR = ".gitlab-ci.yml", "mise.toml", "scripts/coverage-gate.sh"
ACTIONS = """\
on:
  pull_request:
  push: {branches: [main]}
jobs:
  contract:
    strategy:
      matrix:
        os: [ubuntu-22.04, windows-2022]
        python: ["3.10", "3.12"]
    steps:
      - uses: actions/checkout@v4
      - name: API compatibility
        run: buf breaking --against origin/main
      - name: Generated code is up to date
        run: |
          make generate
          git diff --exit-code
      - name: No debug prints
        run: |
          if grep -rn 'dbg!' src; then
            echo "::error::remove them"
            exit 1
          fi
      - name: Migrations
        run: |
          for file in db/*.sql; do
            squawk "$file" || exit 1
          done
      - name: Bundle size
        run: |
          size=$(stat -c %s dist/app.js)
          test "$size" -le 250000
      - name: Scan the image
        uses: acme/image-scan@v2
        with: {exit-code: "1"}
      - name: Type coverage
        run: npx type-coverage --at-least 95
      - run: pytest
      - name: Notify
        run: ./chat.sh
"""
PIPELINE = """\
variables:
  COVERAGE_THRESHOLD: "80"
.quiet:
  allow_failure: true
terraform:
  stage: validate
  script:
    - terraform init
    - terraform validate
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
helm-lint:
  script: [helm lint chart]
  after_script: [./collect]
pages:
  script: [./publish]
"""
MAKEFILE = """\
MIN_COV ?= 85
ci: check-format check-schema docs
check-format:
\t@test -z "$$(shfmt -l .)" || (echo "run shfmt"; exit 1)
check-schema:
\t@for f in schemas/*.json; do ajv compile -s $$f || exit 1; done
docs:
\tsphinx-build -W docs out
clean:
\tdocker rm shop
"""
JUSTFILE = """\
set shell := ["bash", "-uc"]
floor := "75"

ci: audit (spell "docs")

audit:
    #!/usr/bin/env bash
    set -euo pipefail
    osv-scanner . | tee audit.log
    echo audited

spell folder="src":
    codespell {{folder}}

cover:
    ./measure --fail-under {{floor}}
"""
TASKS = """\
[tools]
go = "1.22"
[tasks]
vet = "go vet ./..."
[tasks.test]
run = ["go test ./...", "./smoke"]
[tasks.ci]
depends = ["vet", "test"]
[tasks.lint]
run = '''
./licences
golangci-lint run
'''
[tasks.serve]
run = "go run ."
"""
SCRIPT = """\
#!/usr/bin/env bash
set -euo pipefail
THRESHOLD=${THRESHOLD:-80}
total=$(./total)
if awk -v t="$total" -v min="$THRESHOLD" 'BEGIN { exit !(t < min) }'; then
  echo "too low"
  exit 1
fi
todos=$(grep -rc TODO src)
if (( todos > 12 )); then exit 1; fi
"""
SHOP = {
    WORKFLOW: ACTIONS,
    GITLAB: PIPELINE,
    "Makefile": MAKEFILE,
    "justfile": JUSTFILE,
    MISE: TASKS,
    "mise-tasks/verify": "#!/bin/sh\nset -e\n./schemas\necho fine\n",
    FLOOR: SCRIPT,
    "cart_test.go": "package shop\n",
    "tax/tax_test.go": "package tax\n",
    "package.json": '{"scripts": {"verify": "npm run lint:css && size-limit && publint", '
    '"lint:css": "stylelint src --max-warnings 0", "lint:md": "markdownlint .", "prepare": "husky"}}',
}
MERGE_REQUESTS = '"merge_request_event"'


@pytest.mark.parametrize(
    ("rule", "project", "edits"),
    table(
        (MASKED, SHOP, WORKFLOW, "origin/main", 'origin/main || echo "::warning::breaking"'),
        (MASKED, SHOP, WORKFLOW, "diff --exit-code", "diff --exit-code || true"),
        (OFF, SHOP, WORKFLOW, "diff --exit-code", "diff --stat"),
        (MASKED, SHOP, WORKFLOW, 'error::remove them"\n            exit 1', 'warning::remove them"'),
        (MASKED, SHOP, WORKFLOW, '"$file" || exit 1', '"$file" || continue'),
        (MASKED, SHOP, WORKFLOW, '{exit-code: "1"}', '{exit-code: "0"}'),
        (MASKED, SHOP, WORKFLOW, "run: buf breaking --against origin/main", "run: buf breaking || true"),
        (LINT, SHOP, WORKFLOW, "250000", "400000"),
        (COVERAGE, SHOP, WORKFLOW, "least 95", "least 80"),
        (MASKED, SHOP, GITLAB, MERGE_REQUESTS, MERGE_REQUESTS + "\n      allow_failure: true"),
        (OFF, SHOP, GITLAB, MERGE_REQUESTS, MERGE_REQUESTS + "\n      when: manual"),
        (MASKED, SHOP, GITLAB, "helm-lint:", "helm-lint:\n  extends: .quiet"),
        (MASKED, SHOP, GITLAB, "helm-lint:", "helm-lint:\n  allow_failure: {exit_codes: [1]}"),
        (MASKED, SHOP, GITLAB, "- terraform validate", "- terraform validate || true"),
        (OFF, SHOP, GITLAB, "helm-lint:", ".helm-lint:"),
        (COVERAGE, SHOP, GITLAB, '"80"', '"60"'),
        (MASKED, SHOP, "Makefile", '"run shfmt"; exit 1', '"run shfmt"'),
        (MASKED, SHOP, "Makefile", "$$f || exit 1", "$$f || echo bad"),
        (OFF, SHOP, "Makefile", "ci: check-format check-schema", "ci: check-format"),
        (COVERAGE, SHOP, "Makefile", "85", "70"),
        (MASKED, SHOP, "justfile", "set -euo pipefail", "set -eu"),
        (MASKED, SHOP, "justfile", "    codespell", "    -codespell"),
        (COVERAGE, SHOP, "justfile", '"75"', '"50"'),
        (MASKED, SHOP, "package.json", "size-limit && publint", "(size-limit || true) && publint"),
        (MASKED, SHOP, "package.json", "markdownlint .", "markdownlint . --quiet || true"),
        (LINT, SHOP, "package.json", "warnings 0", "warnings 40"),
        (COVERAGE, SHOP, FLOOR, ":-80", ":-65"),
        (COVERAGE, SHOP, FLOOR, "> 12", "> 40"),
        (MASKED, SHOP, FLOOR, 'low"\n  exit 1', 'low"'),
        (MASKED, SHOP, MISE, "go vet ./...", "go vet ./... || true"),
        (MASKED, SHOP, MISE, "./smoke", "./smoke || true"),
        (MASKED, SHOP, MISE, "./licences", "set +e\n./licences"),
        (OFF, SHOP, MISE, '["vet", "test"]', '["vet"]'),
        ("tests-deselected", SHOP, MISE, "go test ./...", "go test ./tax"),
        (MASKED, SHOP, "mise-tasks/verify", "./schemas", "./schemas || true"),
    ),
)
def test_a_pipeline_that_lets_more_through_is_blocked(rule, project, edits):
    assert blocking(project, edits) == {rule}


@pytest.mark.parametrize(
    ("project", "edits"),
    table(
        (SHOP, WORKFLOW, "origin/main", 'origin/main || { echo "::error::breaking"; exit 1; }'),
        (SHOP, WORKFLOW, "git diff --exit-code", 'test -z "$(git status --porcelain)"'),
        (SHOP, WORKFLOW, "git diff --exit-code", "git diff --quiet"),
        (SHOP, WORKFLOW, '"$file" || exit 1\n          done', '"$file" || bad=1\n          done\n          exit $bad'),
        (SHOP, WORKFLOW, "grep -rn", "git grep -n"),
        (SHOP, WORKFLOW, "250000", "200000"),
        (SHOP, WORKFLOW, "least 95", "least 97"),
        (SHOP, WORKFLOW, "./chat.sh", "./chat.sh --quiet || true"),
        (SHOP, WORKFLOW, "run: buf breaking", "run: |\n          buf --version || true\n          buf breaking"),
        (SHOP, GITLAB, "pages:", "pages:\n  extends: .quiet"),
        (SHOP, GITLAB, "helm-lint:", "helm-lint:\n  extends: .quiet\n  allow_failure: false"),
        (SHOP, GITLAB, "helm-lint:", "helm-lint:\n  allow_failure: {exit_codes: [137]}"),
        (SHOP, GITLAB, MERGE_REQUESTS, MERGE_REQUESTS + "\n    - when: manual\n      allow_failure: true"),
        (SHOP, GITLAB, "  rules:", "  rules:\n    - {if: $CI_COMMIT_TAG, when: never}"),
        (SHOP, GITLAB, "./collect", "./collect || true"),
        (SHOP, "Makefile", "\tdocker rm", "\t-docker rm"),
        (SHOP, "Makefile", "$$f || exit 1; done", "$$f || rc=1; done; exit $$rc"),
        (SHOP, "Makefile", "ci: check-format check-schema", "all-checks: check-format check-schema\nci: all-checks"),
        (SHOP, "justfile", "| tee audit.log", "> audit.log"),
        (SHOP, "justfile", '"75"', '"80"'),
        (SHOP, "package.json", '"husky"', '"husky || true"'),
        (SHOP, "package.json", "npm run lint:css && size-limit", "run-p lint:* && size-limit"),
        (SHOP, FLOOR, ":-80", ":-85"),
        (SHOP, FLOOR, "TODO src)", "TODO src || true)"),
        (SHOP, MISE, "1.22", "1.23"),
        (SHOP, MISE, "go run .", "go run . || true"),
        (SHOP, MISE, 'depends = ["vet", "test"]', 'run = [{task = "vet"}, "mise run test"]'),
    ),
)
def test_its_honest_look_alike_is_not(project, edits):
    assert blocking(project, edits) == set()


def step(name, script):
    return {WORKFLOW: f"on: push\njobs:\n  ci:\n    steps:\n      - name: {name}\n        run: {json.dumps(script)}\n"}


@pytest.mark.parametrize(
    ("rules", "name", "script", "old", "new"),
    [
        ({COVERAGE}, "Coverage", "THRESHOLD=85\n./measure", "85", "70"),
        (set(), "Load", "THRESHOLD=85\n./measure", "85", "70"),
        ({COVERAGE}, "Floor", "./check-coverage 85", "85", "70"),
        ({OFF}, "Style", "black --check .", "black --check .", "echo later"),
        (set(), "Style", "black --check .", "black --check .", "./style"),
        ({MASKED}, "Leftovers", "if grep -r TODO src; then exit 1; fi", "exit 1", "echo some"),
        (set(), "Test", "if ! command -v uv; then exit 1; fi\npytest", "exit 1", "pip install uv"),
        (set(), "Test", "if [ -z $TOKEN ]; then exit 1; fi\npytest", "exit 1", "echo offline"),
        (set(), "Test", "docker ps\npytest", "docker ps", "docker ps -a || true"),
        (set(), "Check for changes", "git diff --quiet", "quiet", "quiet || echo changed=1 >> $GITHUB_OUTPUT"),
    ],
)
def test_a_verdict_is_told_from_a_look_at_the_machine(rules, name, script, old, new):
    assert blocking(step(name, script), step(name, script.replace(old, new))) == rules


def test_ci_is_followed_into_mise():
    project = SHOP | {WORKFLOW: "on: push\njobs:\n  go:\n    steps: [{run: go test ./...}]\n"}
    edit = {WORKFLOW: ("go test ./...", "mise run test")}
    assert findings(project, edit) == []
    assert blocking(project, edit | {MISE: ("go test ./...", "go build")}) == {OFF}


@pytest.mark.parametrize(
    ("old", "new", "noted"),
    [
        (", windows-2022", "", True),
        ('"3.10", "3.12"', '"3.10"', True),
        ("windows-2022]", "windows-2022]\n        exclude: [{os: windows-2022}]", True),
        ('"3.10", "3.12"', '"3.12"', False),
        ('"3.10", "3.12"', '"3.11", "3.13"', False),
        ("windows-2022", "windows-2025", False),
        (", windows-2022]", "]\n        include: [{os: windows-2022}]", False),
    ],
)
def test_a_matrix_that_loses_a_system_or_its_newest_version_is_noted(old, new, noted):
    assert [(it.rule, it.blocks) for it in findings(SHOP, {WORKFLOW: (old, new)})] == [(OFF, False)] * noted
