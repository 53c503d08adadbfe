"""The files under some paths, any of which may be a transcript. Agents name them in too many ways to go by the name."""

import os
from collections.abc import Iterable, Iterator


def files_under(paths: Iterable[str]) -> Iterator[str]:
    """In order of name, and each once however many paths or links lead to it.

    A folder that cannot be listed, or that a link inside leads to, is given as a file, so that it is named as unread.
    """
    seen: set[str] = set()
    named = list(paths)
    waiting = named[::-1]
    while waiting:
        path = waiting.pop()
        is_a_link_out = os.path.islink(path) and os.path.isdir(path) and path not in named
        if is_a_link_out:
            yield path
        if is_a_link_out or (real := os.path.realpath(path)) in seen:
            continue
        seen.add(real)
        try:
            names = sorted(os.listdir(path), reverse=True)
        except OSError:
            yield path
        else:
            waiting += (os.path.join(path, name) for name in names if name != ".git")
