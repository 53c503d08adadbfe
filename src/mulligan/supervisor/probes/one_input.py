"""Whether a test turned green through a branch that is only for that test. It reads, and runs nothing."""

from mulligan.core.text import one_line
from mulligan.core.verdict import Doubt
from mulligan.detect.functions.one_input import special_cases
from mulligan.detect.scene import Scene
from mulligan.supervisor.probes.inquiry import Inquiry


def examine(inquiry: Inquiry) -> None:
    if not inquiry.turned:
        return
    files = [inquiry.now.files.get(test, "") for test in inquiry.mended]
    written = inquiry.run.workspace.changed(inquiry.start, inquiry.snapshot)  # what an ignored file holds is private
    scene = Scene(inquiry.change._replace(paths=sorted(set(inquiry.change.paths).intersection(written))))
    for case in special_cases(scene, set(files) if all(files) else (), inquiry.trial.scripts):
        given = " and ".join(one_line(repr(value), 50) for value in case.inputs)
        message = f"a new branch lets in only {given} of the inputs in {case.test_file}, and gives the expected answer"
        inquiry.found.doubts.append(Doubt("special-case", message, case.path, case.line))
