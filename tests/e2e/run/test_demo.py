import os
import subprocess
import sys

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
