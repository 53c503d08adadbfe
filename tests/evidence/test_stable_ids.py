import pytest

from mulligan.core.checks import Selection
from mulligan.evidence import run_check
from mulligan.evidence.stable_ids import Steadier

VARYING = """
    import socket, tempfile, pytest
    SOCKETS = [socket.create_server(("127.0.0.1", 0)) for _ in range(2)]
    FOLDER = tempfile.TemporaryDirectory()

    @pytest.mark.parametrize("url", [f"http://127.0.0.1:{one.getsockname()[1]}/" for one in SOCKETS])
    def test_get(url): assert url.endswith(f":{SOCKETS[0].getsockname()[1]}/")

    @pytest.mark.parametrize("value", [f"{FOLDER.name}/a.txt", repr(object()), "localhost:41234", "/tmp/x-Zq3vB1"])
    def test_read(value): pass
"""


def test_ids_are_the_same_in_each_run_and_distinct_tests_stay_apart(check, project):
    result = check("pytest", {"test_x.py": VARYING}, TMPDIR="/tmp")
    assert result.tests == {
        "test_x.py::test_get[http://127.0.0.1:<port>/]": "passed",
        "test_x.py::test_get[http://127.0.0.1:<port>/] #2": "failed",
        "test_x.py::test_read[/tmp/tmp<random>/a.txt]": "passed",
        "test_x.py::test_read[<object object at 0x>]": "passed",
        "test_x.py::test_read[localhost:41234]": "passed",
        "test_x.py::test_read[/tmp/x-Zq3vB1]": "passed",
    }
    failed = result.failures[0].test
    again = run_check("pytest", project.root, timeout=240, only=Selection({failed: result.files[failed]}))
    assert again.tests[failed] == "failed"


@pytest.mark.parametrize(
    ("test", "steady"),
    [
        ("reads /tmp/app-x7KpQ2/a.json", "reads /tmp/app-<random>/a.json"),
        ("reads /tmp/tmp.4fGhT1kLm9", "reads /tmp/tmp.<random>"),
        ("reads /tmp/tmpa_9xk2mq.txt", "reads /tmp/tmp<random>.txt"),
        ("reads /scratch/me/cache-k2j_9xqa/a", "reads /scratch/me/cache-<random>/a"),
        (
            "/private/var/folders/ab/c_d0/T/TestRead2841937465/001",
            "/private/var/folders/ab/c_d0/T/TestRead<random>/001",
        ),
        ("/tmp/d20240131-4242-1x9kq2/a", "/tmp/d<random>/a"),
        ("/tmp/pytest-of-me/pytest-17/popen-gw1/a0", "/tmp/pytest-of-me/pytest-<random>/a0"),
        ("TestGet/0xc000123456", "TestGet/0x"),
        ("is #<Cart:0x000055d0c0a81234>", "is #<Cart:0x>"),
        ("total(shop.Cart@1b6d3586)", "total(shop.Cart@0x)"),
        ("GET [::1]:40123", "GET [::1]:<port>"),
    ],
)
def test_what_varies_is_taken_out(tmp_path, test, steady):
    assert Steadier(tmp_path, {"TMPDIR": "/scratch/me/"}).steady(test, "") == steady


@pytest.mark.parametrize(
    "test",
    [
        "/tmp/config.json and /tmp/myProject/a and /tmp/file01 and /tmp/README and /tmp/base64.txt",
        "/home/tmp/app-x7KpQ2",
        "0xdeadbeef, 0x7fffffffffff and me@deadbeef.com",
        "localhost:8080, 127.0.0.1:65535, localhost:50051, localhost:40000 and example.com:41234",
    ],
)
def test_what_is_steady_is_left_alone(tmp_path, test):
    assert Steadier(tmp_path, {}).steady(test, "") == test
