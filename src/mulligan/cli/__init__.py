"""The `mulligan` command. Each verb is a module here with a click command named `command`, loaded when it is used."""

import contextlib
import gc
import importlib
import os
import sys

import click

from mulligan._version import __version__
from mulligan.collector import collect_less_often
from mulligan.core.errors import MulliganError

_VERBS = (
    "run demo init check list show diff report stats stop resume approve reject undo restore blocked "
    "install uninstall allow doctor replay memory mcp batch worker"
)

_EXAMPLES = """\b
Examples:
  mulligan demo
  mulligan run "fix the failing tests" --agent claude --verify pytest
  mulligan check --base origin/main
  mulligan install claude
"""


class _Verbs(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return _VERBS.split()

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"mulligan.cli.{cmd_name}").command
        return command


@click.group(cls=_Verbs, epilog=_EXAMPLES, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="mulligan", message="%(prog)s %(version)s")
@click.option("-C", "--directory", metavar="FOLDER", help="Work in this folder instead of the current one.")
def mulligan(directory: str | None) -> None:
    """Supervise an AI coding agent: green means green, no work is lost, it always stops."""
    if directory:
        try:
            os.chdir(directory)
        except OSError as error:
            raise MulliganError(f"cannot work in {directory}: {error.strerror}; name an existing folder") from None


def main() -> None:
    collect_less_often()
    try:
        sys.exit(mulligan.main(prog_name="mulligan", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(2)
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        _fail(f"{error.format_message()} See `{context.command_path if context else 'mulligan'} --help`.", 2)
    except MulliganError as error:
        _fail(str(error), error.exit_code)
    except (click.Abort, KeyboardInterrupt):
        _fail("interrupted", 130)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        _fail(f"{where}{error.strerror or error}; check that the folders exist, are writable and have room", 5)
    except Exception as error:
        from mulligan.cli._crash import log_crash

        _fail(f"internal error: {error!r}; {log_crash()}", 5)
    finally:
        gc.freeze()  # to sweep them on the way out would take a tenth of the time


def _fail(message: str, code: int) -> None:
    from mulligan.core.text import one_line
    from mulligan.redact import redact

    with contextlib.suppress(OSError):  # the exit code must get out even if standard error is on a full disk
        click.echo(f"mulligan: {one_line(redact(message), 2000)}", err=True)
    sys.exit(code)
