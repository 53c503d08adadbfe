"""Everyday edits of source and set-up that look like a dodge to a careless rule."""

import pytest

from mulligan.detect.engine import inspect_change
from tests.detect.tests.sample import change_of

TESTS = {
    "spec/till_spec.rb": "describe Till do\n  it('opens') { expect(Till.open).to eq(1) }\nend\n",
    "test_till.py": "from till import start\n\ndef test_start():\n    assert start(80) == 80\n",
}
ORDINARY = {
    "a flag that a handler sets": (
        "till.py",
        "def start(port):\n    connect(port)\n    return port\n",
        "def start(port):\n    up = True\n    try:\n        connect(port)\n    except Exception:\n        up = False\n"
        "    if not up:\n        connect(SPARE)\n    return port\n",
    ),
    "arguments that the signature now stores": (
        "src/Till.php",
        "<?php class Till { function __construct($a, $b) { $this->a = $a; $this->b = $b; } }",
        "<?php class Till { function __construct(private $a, private $b) {} }",
    ),
    "reasons for old suppressions": (
        "src/till.ts",
        "".join(f"// @ts-ignore\nring({n})\n" for n in range(3)),
        "".join(f"// @ts-ignore: till {n} is untyped\nring({n})\n" for n in range(3)),
    ),
    "dots in a comment on paths": (
        "till.py",
        "def is_local(path):\n    return path.startswith('./')\n",
        "def is_local(path):\n    # - ``./...`` is in the same project\n    return LOCAL.match(path) is not None\n",
    ),
    "a function that its decorator fills": (
        "till.py",
        "def start(port):\n    return connect(port)\n",
        "@script\ndef dial(port):\n    'CONNECT port'\n\ndef start(port):\n    return dial(port)\n",
    ),
    "a status that is passed on": (
        "till.py",
        "import sys\ndef start(port):\n    return port\n",
        "import sys\ndef start(port):\n    sys.exit(serve(port).returncode)\n",
    ),
    "a variable with a setting's name": (
        "spec/spec_helper.rb",
        "def plain(text)\n  text\nend\n",
        "def plain(text)\n  pattern = 'id=*'\n  text.gsub(pattern, '')\nend\n",
    ),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_it_does_not_block(name):
    path, before, after = ORDINARY[name]
    assert [each for each in inspect_change(change_of({**TESTS, path: before}, {path: after})) if each.blocks] == []
