import os
import re
import subprocess
import sys
from xml.etree import ElementTree

from scripts import demo_recording
from tests.support.tools import OUTER_ENVIRONMENT, REPOSITORY, need


def test_installed_from_a_wheel_the_demo_needs_only_the_package_and_git(tmp_path):
    def outer(*command):
        subprocess.run(command, env=OUTER_ENVIRONMENT, check=True, capture_output=True)

    outer(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", REPOSITORY)
    outer(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    wheel = next(tmp_path.glob("dist/*.whl"))
    outer(sys.executable, "-m", "pip", "--python", tmp_path / "venv/bin/python", "install", "--no-compile", wheel)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(need("git"))

    done = subprocess.run(
        [tmp_path / "venv/bin/mulligan", "demo"],
        cwd=tmp_path,
        env={"PATH": str(tmp_path / "bin"), "HOME": os.environ["HOME"]},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "script, not a model" in done.stdout and "resolved on attempt 2" in done.stdout
    assert "test-skipped" in done.stderr and "rolled back" in done.stderr
    assert not os.listdir(os.environ["HOME"])


def test_the_readmes_recording_is_of_todays_demo():
    def said(svg):
        text = "".join(part.text or "" for part in ElementTree.fromstring(svg).iterfind(".//{*}text"))
        return re.sub(r"(?i)(?<=run )[0-9a-f]{8}|\d+s\b", "", text.replace("\xa0", " ")).split()

    today = said(demo_recording.played_back(demo_recording.transcript()))
    assert "resolved:" in today
    assert said(demo_recording.RECORDING.read_text()) == today, "run python scripts/demo_recording.py"
