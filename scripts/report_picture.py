"""Makes docs/report.png: the report of a real run, in which a scripted agent fails three times.

Needs the dev extra, and Chromium on PATH.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from mulligan.demo import lay_out

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "report.png"
TASK = "A bill that does not divide evenly loses cents. Fix it."
AGENT = """\
import sys
from pathlib import Path

prompt = sys.stdin.read()
if "Attempt 1" not in prompt:
    test = "    def test_no_cent_is_lost"
    name, old, new, said = "test_invoice.py", test, f'    @unittest.skip("rounding")\\n{test}', "All tests pass."
elif "Attempt 2" not in prompt:
    name, old, new, said = "invoice.py", "cents // people", "-(-cents // people)", "Hypothesis: shares should round up"
else:
    name, old, new, said = "invoice.py", "cents // people", "cents / people", "Hypothesis: shares need fractions"
Path(name).write_text(Path(name).read_text().replace(old, new))
print(said)
"""
_FLAGS = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-lcd-text"


def escalated_page(scratch: Path) -> str:
    root, agent = scratch / "invoice", scratch / "bin" / "scripted-agent"
    lay_out(root)
    agent.parent.mkdir()
    agent.write_text(f"#!/usr/bin/env python\n{AGENT}")
    agent.chmod(0o755)
    # Everything is found on PATH, so that no folder's name gets into the picture.
    path = os.pathsep.join([str(agent.parent), str(Path(sys.executable).parent), os.defpath])
    env = {"PATH": path, "HOME": str(scratch), "MULLIGAN_HOME": str(scratch / "state"), "TZ": "UTC"}
    run = ["mulligan", "run", TASK, "--verify", "python -m unittest", "--agent-cmd", agent.name]
    done = subprocess.run(run, cwd=root, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode != 3:
        sys.exit(f"the run did not escalate:\n{done.stderr}")
    return subprocess.check_output(["mulligan", "report", "--format", "html"], cwd=root, env=env, text=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_FLAGS.split())
        page = browser.new_page(viewport={"width": 900, "height": 600})
        page.set_content(escalated_page(Path(scratch)))
        last = page.locator("#attempt-1").bounding_box()
        assert last
        height = last["y"] + last["height"]
        page.screenshot(path=PICTURE, full_page=True, clip={"x": 0, "y": 0, "width": 900, "height": height})
    print(f"wrote {PICTURE}, {PICTURE.stat().st_size // 1024} KB")


if __name__ == "__main__":
    main()
