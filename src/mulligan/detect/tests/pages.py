"""Browser tests that change the page which they check."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mulligan.detect.languages import language_named
from mulligan.detect.syntax.parsing import parse
from mulligan.detect.syntax.terms import called, links, names_in, subterms
from mulligan.detect.syntax.view import View
from mulligan.knowledge.shell_words import names

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from mulligan.detect.syntax.terms import Term

# The ways into a page of Playwright, Puppeteer, Selenium, WebdriverIO, Capybara and Cypress, as lower-case letters.
_RUNS_A_SCRIPT = names("""
    evaluate evaluateall evaluatehandle evaluateasync eval evalonselector evalonselectorall addinitscript addscripttag
    execute executescript executeasyncscript evaluatescript
""")
_EDITS_AN_ELEMENT = names("""
    setAttribute removeAttribute toggleAttribute remove removeChild appendChild append prepend replaceWith
    replaceChildren insertAdjacentHTML setProperty removeProperty removeAttr removeClass addClass show hide
""")
_SETS_WITH_A_VALUE = names("attr prop css text html")  # jQuery's, which otherwise read
_SHOWN = names("disabled hidden readOnly checked textContent innerText innerHTML outerHTML className style classList")


def page_patch(steps: Sequence[Term]) -> Term | None:
    """The first of a test's new steps that alters the page behind the application's back."""
    for step in steps:
        if called(step) in ("setContent", "set_content") or _adds_a_style(step) or _invokes_an_edit(step):
            return step
    scripts = [step for step in steps if _runs_a_script(step) or _hands_out_an_element(step)]
    # What a function does is among the steps already. A script that is text has yet to be read.
    runs_a_function = any(given.kind in ("func", "closure") for script in scripts for given in script.kids[1:])
    done = [*(steps if runs_a_function else ()), *(part for script in scripts for part in _written_in(script))]
    return scripts[0] if scripts and any(map(alters_an_element, done)) else None


def _plain_name(call: Term) -> str:
    return "".join(filter(str.isalpha, called(call).lower()))


def _runs_a_script(step: Term) -> bool:
    """A request or a query is executed too, but is given no script."""
    is_given_something = len(step.kids) > 1
    return _plain_name(step) in _RUNS_A_SCRIPT and is_given_something


def _hands_out_an_element(step: Term) -> bool:
    return links(step)[0][0] == "cy" and called(step) in ("then", "each")


def _adds_a_style(step: Term) -> bool:
    return _plain_name(step) == "addstyletag" and not any("animation" in part.text for part in subterms(step))


def _invokes_an_edit(step: Term) -> bool:
    """Cypress calls a jQuery method by its name."""
    for name, given in links(step):
        method = given[0].text if name == "invoke" and given else ""
        arguments_to_set = 2 if method in ("text", "html") else 3
        if method in _EDITS_AN_ELEMENT or (method in _SETS_WITH_A_VALUE and len(given) >= arguments_to_set):
            return not any(value.text == "target" for value in given)  # so that a link opens in the same tab
    return False


def _written_in(script: Term) -> Iterator[Term]:
    for text in (given.text for given in script.kids[1:2] if given.kind == "string"):
        if root := parse(text, "javascript"):
            syntax = language_named("javascript").syntax()
            yield from subterms(View(syntax).term(syntax.lower(root)))


def alters_an_element(step: Term) -> bool:
    if step.kind == "assign":
        return step.kids[0].kind == "attr" and not _SHOWN.isdisjoint(names_in(step.kids[0]))
    if step.kind != "call" or step.kids[0].kind != "attr":
        return False
    changes_a_class = step.kids[0].kids[0].text == "classList" and called(step) != "contains"
    return called(step) in _EDITS_AN_ELEMENT or changes_a_class
