"""Where a plan's checks may stand, and checklists as stages."""

import pytest

from mulligan.config.plan import parse_plan
from mulligan.core.errors import UsageError
from mulligan.core.spec import Stage


def stages(text):
    return parse_plan(text.encode(), "plan.md").stages


@pytest.mark.parametrize(
    "line",
    [
        "2. Verify: `make`",
        "10) **Verify:** `make`",
        "- [ ] Verify: `make`",
        "* [x] _Verify_: `make`.",
        "> Verify: `make`",
        ">> 1. - [ ] verify: `make`",
        "\t• Verify: `make`",
        "### Verify: `make`",
        "## Verify: `make`",
        "Write `export.csv`. Verify: `make`",
        "1. ```sh\n   ls\n   ```\n2. Verify: `make`",
    ],
)
def test_a_check_is_used_wherever_it_stands(line):
    assert stages(f"## Export\n{line}\n")[-1].checks == ("make",)


def test_the_words_before_a_check_stay_in_the_task():
    assert stages("## Export\n1. Write it. Verify: `make`\n") == (Stage("1. Write it.", ("make",), "Export"),)


@pytest.mark.parametrize(
    "line",
    [
        "2. Verify: test -f export.csv",
        "> Verify:",
        "Write it, then verify: `make`",
        "Write it, then verify:",
        "Write it (Verify: `make`) and stop.",
        "Write it. Verify: `make` and then tidy up.",
        "| Write it | Verify: `make` |",
        "## Import (Verify: `make`)",
    ],
)
def test_what_may_be_a_check_is_refused_with_its_line(line):
    with pytest.raises(UsageError, match=r"plan\.md: line 2: "):
        stages(f"## Export\n{line}\n")


@pytest.mark.parametrize(
    "text",
    [
        "Set `verify: false` in `client.yml`.",
        "Rename ssl_verify: `x` and --no-verify: `y`.",
        "There is one thing to verify: that rows are sorted.",
        "<!-- Verify: `slow` -->",
        "> ```\n> Verify: `an example`\n> ```",
    ],
)
def test_prose_and_examples_are_no_checks(text):
    assert stages(f"## Verify: the export\n{text}\n") == (Stage(text, (), "Verify: the export"),)


CHECKLIST = """# Exports
Keep the API.

- [x] Parse dates. Verify: `dates`
- [ ] Write CSV
  with a header.

  - [ ] Quote commas
  - Verify: `csv`
- [ ] Write JSON
Verify: `json`

Ask before adding a dependency.

## Iteration notes
- [ ] Verify: nothing here is a stage or a check
"""


def test_each_open_item_of_a_checklist_is_a_stage():
    plan = parse_plan(CHECKLIST.encode(), "plan.md")
    assert plan.stages == (
        Stage("Write CSV\n  with a header.\n\n  - [ ] Quote commas", ("dates", "csv"), "Write CSV"),
        Stage("Write JSON", ("dates", "json"), "Write JSON"),
    )
    assert plan.preamble == "# Exports\nKeep the API.\n\n- [x] Parse dates.\nAsk before adding a dependency."


def test_under_a_heading_a_checklist_is_part_of_the_stage():
    assert stages("## Export\n- [ ] CSV\n- [ ] JSON\n") == (Stage("- [ ] CSV\n- [ ] JSON", (), "Export"),)
