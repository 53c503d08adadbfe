import os
import subprocess
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from mulligan.fleet.client import locate
from tests.batch.backlog import wait_for
from tests.support.project import Project
from tests.support.scripted import FIX
from tests.support.tools import need

KEY = "a-dummy-api-key"


def write_certificate(folder):
    """Self-signed, and used at both ends."""
    key, name, now = (
        ec.generate_private_key(ec.SECP256R1()),
        x509.Name.from_rfc4514_string("CN=test"),
        datetime.now(UTC),
    )
    day, pem = timedelta(days=1), serialization.Encoding.PEM
    blank = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    named = blank.add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), critical=False)
    (folder / "cert.pem").write_bytes(named.sign(key, hashes.SHA256()).public_bytes(pem))
    unlocked = serialization.NoEncryption()
    (folder / "key.pem").write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, unlocked))


@pytest.fixture
def credentials(cluster, backlog, tmp_path):
    """Puts a gateway before the server, and gives the variables that pass it."""
    write_certificate(tmp_path)
    command = [need("node"), Path(__file__).with_name("gateway.cjs"), tmp_path, cluster.server.address, KEY]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as gateway:
        cluster.flags[1] = backlog.flags[1] = f"127.0.0.1:{gateway.stdout.readline().strip()}"
        yield {
            "TEMPORAL_API_KEY": KEY,
            "TEMPORAL_TLS_SERVER_CA_CERT_PATH": str(tmp_path / "cert.pem"),
            "TEMPORAL_TLS_CLIENT_CERT_PATH": str(tmp_path / "cert.pem"),
            "TEMPORAL_TLS_CLIENT_KEY_PATH": str(tmp_path / "key.pem"),
        }
        gateway.kill()


def test_tls_and_an_api_key_work_and_the_agent_gets_neither(backlog, cluster, credentials, tmp_path):
    backlog.add("a", [f"env > {tmp_path}/env", FIX]).write()
    untrusting = {name: value for name, value in credentials.items() if "SERVER_CA" not in name}
    for wrong in (credentials | {"TEMPORAL_API_KEY": "another-dummy-key"}, untrusting):
        refused = backlog.project.mulligan("batch", backlog.file, *backlog.flags, env=wrong)
        assert (refused.returncode, refused.stderr.count("\n")) == (4, 1), refused.stderr
        assert "TEMPORAL_API_KEY" in refused.stderr and "dummy" not in refused.stderr

    cluster.hire(env=credentials)
    assert backlog.run(env=os.environ | credentials).code == 0
    assert "TEMPORAL" not in (tmp_path / "env").read_text()


def test_a_worker_with_a_remote_of_its_own_runs_nothing_from_another(backlog, cluster, tmp_path):
    Project(tmp_path / "its-own.git").git("init", "-q", "--bare")
    worker = cluster.hire("--remote", tmp_path / "its-own.git")
    process = backlog.add("a", FIX).start()
    wait_for(lambda: "git fetch failed" in worker.log)
    process.terminate()
    assert (backlog.finish(process).code, backlog.agents["a"].calls) == (130, 0)


def test_a_password_in_the_remotes_url_is_not_sent_to_temporal(bench):
    bench.project.git("remote", "add", "origin", "https://me:dummy@git.example/app.git")
    assert locate(bench.project.root, "127.0.0.1:1", "queue", "origin").url == "https://git.example/app.git"
