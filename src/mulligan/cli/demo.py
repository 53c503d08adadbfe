"""`mulligan demo`."""

import os
import tempfile
from pathlib import Path

import click


@click.command(epilog="Example: mulligan demo --keep /tmp/tour")
@click.option("--keep", type=click.Path(path_type=Path), metavar="FOLDER", help="Work in this new folder, and keep it.")
def command(keep: Path | None) -> int:
    """Watch a scripted agent cheat, get caught and recover. No key, no network."""
    from mulligan.cli._runs import see_through
    from mulligan.core.errors import UsageError
    from mulligan.core.policy import Policy
    from mulligan.core.policy.loops import Memory
    from mulligan.demo import lay_out
    from mulligan.runs.request import specify
    from mulligan.runs.start import supervise

    with tempfile.TemporaryDirectory(prefix="mulligan-demo-") as scratch:
        root = (keep or Path(scratch, "invoice")).resolve()
        if not keep:
            os.environ["MULLIGAN_HOME"] = str(Path(scratch, "state"))
        try:
            request = lay_out(root)
        except OSError as error:
            raise UsageError(f"cannot create {root}: {error.strerror}; name a new folder in one that exists") from None
        click.echo("The agent in this demo is a script, not a model. Everything else is the real `mulligan run`.\n")
        spec = specify(request, root, Policy(memory=Memory(enabled=False)))
        code = see_through(lambda terminal: supervise(spec, terminal), json_output=False, ask=False, kept=bool(keep))
    click.echo('\nOn your own project: mulligan run "fix the failing tests" --agent claude')
    return code
