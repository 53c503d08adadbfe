from tests.support.agent_clis import agent  # noqa: F401
