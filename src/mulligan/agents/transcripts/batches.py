"""Which calls were sent in one message."""


class Batches:
    """By the message's id where the format gives one. Else a message ends at the first result that comes back."""

    def __init__(self) -> None:
        self._number = 0
        self._message = ""
        self._is_open = False

    def begin(self, message: str) -> None:
        """A message begins, or goes on if this is its id. Without an id, the results tell."""
        if message != self._message:
            self._message, self._is_open = message, False

    def end(self) -> None:
        self._message, self._is_open = "", False

    def answered(self) -> None:
        """Some clients run a message's first call before they log its second, so an id outweighs this."""
        self._is_open &= bool(self._message)

    def of_next_call(self) -> str:
        self._number += not self._is_open
        self._is_open = True
        return str(self._number)
