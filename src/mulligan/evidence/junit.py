"""Per-test results from any JUnit XML."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, iterparse

from mulligan.evidence.files import Written
from mulligan.evidence.reports import Case, Report
from mulligan.evidence.traces import frames_in
from mulligan.knowledge import test_ids

_PLACE = re.compile(r"(?<![\w./-])([\w./-]+\.[a-z]{1,5}):(\d+)")
_PYTEST_DID_NOT_IMPORT = "collection failure"
# The names that tools make up for a case that is no test.
_STAND_INS = (
    r"^(?:initializationError|executionError|classMethod|failed to execute tests)$",  # JUnit and Gradle
    r'"(?:before|after) (?:all|each)" hook\b',  # Mocha, after the titles of its groups
    r"^Uncaught error outside test suite$",  # Mocha
    r"^@(?:Before|After)[A-Z]\w+ ",  # TestNG
    r"^Test suite failed to run$",  # jest-junit
    r"^(?:setUp|tearDown)(?:Class|Module)\b",  # unittest
    r"^(?:setUpBefore|tearDownAfter)Class$",  # PHPUnit
)
_QUALIFIED = re.compile(r"[\w$/-]+(?:\.[\w$-]+)+")  # a class in a package, or a file
_STAND_IN = re.compile("|".join(_STAND_INS))
_CRASHED_AROUND_A_TEST = re.compile(r"invokeConfigurationMethod|The data provider specified for ")  # TestNG; PHPUnit


def junit_reports(files: Iterable[Written], root: Path, heard: Sequence[Report]) -> list[Report]:
    """Leaves out what a runner in `heard` or its tests wrote, and what repeats its results."""
    known = {test_ids.last_part(test) for report in heard for test in report.cases}
    reports = []
    for path, at in files:
        if path.suffix != ".xml" or any(report.span[0] <= at <= report.span[1] for report in heard):
            continue
        report = parse_junit(path, root)
        if report and 2 * sum(test_ids.last_part(test) in known for test in report.cases) <= len(report.cases):
            reports.append(report)
    return reports


def parse_junit(path: Path, root: Path) -> Report | None:
    """None if the file is XML of another kind. It is streamed, as reports carry the tests' whole output."""
    report = None
    suites: list[str] = []
    seen: Counter[str] = Counter()
    claimed = 0
    try:
        with path.open("rb") as file:
            for moment, element in iterparse(file, ("start", "end")):
                tag = element.tag = element.tag.rpartition("}")[2]
                if report is None:
                    if tag not in ("testsuites", "testsuite"):
                        return None
                    report = Report("junit")
                if tag == "testsuite" and moment == "start":
                    suites.append(element.get("name", ""))
                    claimed += any(element.get(count, "0").strip("0 ") for count in ("failures", "errors"))
                elif tag == "testsuite":
                    suites.pop()
                elif tag == "testcase" and moment == "end":
                    case = _case(element, suites, root)
                    seen[case.id] += 1
                    case.id += f" #{seen[case.id]}" if seen[case.id] > 1 else ""
                    report.add(case)
                if moment == "end" and tag in ("testcase", "system-out", "system-err"):
                    element.clear()
    except (ParseError, OSError, ValueError, LookupError):
        if report:
            report.problems.append(f"the report {path.name} is cut short or is not well-formed XML")
        return report
    if report and claimed and not any(case.outcome == "failed" for case in report.cases.values()):
        report.problems.append(f"the report {path.name} counts failures and lists none")
    return report


def _case(element: Element, suites: list[str], root: Path) -> Case:
    owner = element.get("classname") or (suites[-1] if suites else "")
    name = element.get("name", "")
    file = element.get("file", "").removeprefix(f"{root}/")
    case = Case(id=f"{owner}::{name}" if owner else name, outcome="passed", file=file)
    fault = next((child for child in element if child.tag in ("failure", "error")), None)
    if fault is not None:
        text = (fault.text or "").strip()[:20_000]
        case.outcome = "failed"
        case.message = fault.get("message") or text or fault.get("type", "failed")
        case.unloadable = _stands_in(name, owner, case.message, text)
        if case.message == _PYTEST_DID_NOT_IMPORT and text:
            case.message = text.splitlines()[-1].removeprefix("E ").strip()
        elif text and not name:
            case.message = text
        places = _PLACE.findall(text)
        stem = owner.rpartition(".")[2].partition("$")[0]
        own = [place for place in places if Path(place[0]).stem == stem] or places[-1:]
        if own:
            case.path, case.line = own[0][0].removeprefix(f"{root}/"), int(own[0][1][:9])
        case.frames = frames_in(text, root)
    elif element.find("skipped") is not None or element.get("status") in ("notrun", "disabled", "skipped"):
        case.outcome = "skipped"
    return case


def _stands_in(name: str, owner: str, message: str, trace: str) -> bool:
    """Whether a failed case stands for a file, a class or a hook, and so vanishes once that is mended."""
    is_named_after_its_class = not name or (name == owner and _QUALIFIED.fullmatch(name))  # Surefire; Vitest
    has_a_made_up_name = _STAND_IN.search(name) or _STAND_IN.search(owner)
    says_so = message == _PYTEST_DID_NOT_IMPORT or _CRASHED_AROUND_A_TEST.search(trace)
    return bool(is_named_after_its_class or has_a_made_up_name or says_so)
