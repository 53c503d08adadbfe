import pytest

from mulligan.core.policy import Policy
from mulligan.redact import redact
from mulligan.supervisor.secrets import protect_local_secrets


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_dotenv_file_is_protected_however_it_was_saved(project, encoding):
    secret = f"kept-out-of-{encoding[::-1]}-reports"
    project.write({".env": f"API_TOKEN={secret}\r\n".encode(encoding)})
    protect_local_secrets(project.root, Policy())
    assert secret not in redact(f"it printed {secret}")
