import pytest

from tests.workspace.scene import Scene


@pytest.fixture
def scene(project, tmp_path):
    """An empty project, and its workspace."""
    return Scene(project, tmp_path / "state")


@pytest.fixture
def busy(scene):
    """A repository in the middle of somebody's working day."""
    scene.write({".gitignore": ".env\n*.log\n", "app.py": "one\n", "lib/util.py": "two\n", "notes.txt": "three\n"})
    scene.sh("""
        git init -q -b main && git add -A && git commit -qm first
        git remote add origin ../elsewhere && git tag v1 && git branch side
        echo older >> app.py && git stash -q && echo newer >> app.py && git stash push -qm 'my idea'
        echo staged >> lib/util.py && git add lib/util.py && echo unstaged >> lib/util.py
        echo draft > draft.py && echo planned > planned.py && git add -N planned.py
        echo TOKEN=hunter2hunter2 > .env && chmod 600 .env && mkdir empty
    """)
    return scene
