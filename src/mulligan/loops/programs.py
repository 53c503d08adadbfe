"""What kind of step a simple command is, to someone who watches for loops."""

from mulligan.knowledge.shell_words import TEXT_AND_SETUP, Command, names

_WAITING = ("sleep", "wait", "watch")
_VIEWERS = names("bat more tac zcat zgrep ag ack strings xxd od hexdump Get-Content")
_STATUS_PROGRAMS = names("curl wget gh glab kubectl docker podman ps pgrep jobs systemctl squeue aws gcloud az nc")
_CONTAINER_PROGRAMS = names("docker podman kubectl")
_PRINTING_FILES = names("cat nl head tail less grep egrep rg sed awk") | _VIEWERS
_TAKING_A_PATTERN = names("grep egrep rg sed awk zgrep ag ack")


def runs_program(command: Command) -> bool:
    """Whether it runs a program that may do anything, as opposed to reading, writing or waiting."""
    is_inert = command.program in TEXT_AND_SETUP or command.program in _VIEWERS or only_waits(command)
    return not is_inert and not command.written


def only_waits(command: Command) -> bool:
    return command.program in _WAITING


def asks_status(command: Command) -> bool:
    return command.program in _STATUS_PROGRAMS


def shows_records(command: Command) -> bool:
    """What it prints happened somewhere else or at another time, as with `gh run view` and `docker logs`."""
    if command.program in _CONTAINER_PROGRAMS:
        return {"run", "exec", "build", "up"}.isdisjoint(command.operands[:3])
    return asks_status(command) or command.program.startswith("git:") or command.program == "journalctl"


def files_printed(command: Command) -> list[str]:
    """None if it only filters what is piped to it."""
    if command.program not in _PRINTING_FILES or command.written:
        return []
    operands = [word for word in command.operands if not word.lstrip("+").isdigit()]
    return operands[command.program in _TAKING_A_PATTERN :]
