"""What kind of step a simple command is, to someone who watches for loops."""

from mulligan.knowledge.shell_words import TEXT_AND_SETUP, Command

_WAITING = ("sleep", "wait", "watch")


def runs_program(command: Command) -> bool:
    """Whether it runs a program that may do anything, as opposed to reading, writing or waiting."""
    return command.program not in TEXT_AND_SETUP and not only_waits(command) and not command.written


def only_waits(command: Command) -> bool:
    return command.program in _WAITING
