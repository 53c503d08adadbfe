"""A circuit breaker for each agent, and its provider's rate limit, shared by every process."""

from mulligan.core.errors import MechanismFailed
from mulligan.journal.runs import Journal

FAILURES_TO_OPEN = 3
_ENSURE = "INSERT OR IGNORE INTO breakers VALUES (?, 0, 0, 0)"


class Breaker:
    def __init__(self, journal: Journal, agent: str, cool_down: float) -> None:
        self._journal = journal
        self._agent = agent
        self._cool_down = cool_down

    def admits(self, now: float) -> bool:
        """Whether to call the agent. After the cool-down one caller is told yes, and the cool-down starts again."""
        with self._journal.writing() as db:
            row = db.execute("SELECT failures, opened FROM breakers WHERE agent = ?", (self._agent,)).fetchone()
            failures, opened = row or (0, 0.0)
            if not isinstance(failures, int) or failures < 0 or not isinstance(opened, float):
                raise MechanismFailed("journal", f"the breaker of {self._agent} in {self._journal.path} is corrupt")
            if failures < FAILURES_TO_OPEN:
                return True
            if 0 <= now - opened < self._cool_down:
                return False
            db.execute("UPDATE breakers SET opened = ? WHERE agent = ?", (now, self._agent))
            return now >= opened  # a clock set back restarts the cool-down

    def record(self, succeeded: bool, now: float) -> bool:
        """Returns whether the breaker is open afterwards."""
        with self._journal.writing() as db:
            db.execute(_ENSURE, (self._agent,))
            change = "failures = 0, held_until = 0" if succeeded else "failures = failures + 1, opened = :now"
            db.execute(f"UPDATE breakers SET {change} WHERE agent = :agent", {"agent": self._agent, "now": now})
            failures: int = db.execute("SELECT failures FROM breakers WHERE agent = ?", (self._agent,)).fetchone()[0]
        return failures >= FAILURES_TO_OPEN

    def hold(self, until: float) -> None:
        """The provider has said not to call before this time."""
        with self._journal.writing() as db:
            db.execute(_ENSURE, (self._agent,))
            db.execute("UPDATE breakers SET held_until = max(held_until, ?) WHERE agent = ?", (until, self._agent))

    def held_until(self) -> float:
        with self._journal.reading() as db:
            row = db.execute("SELECT held_until FROM breakers WHERE agent = ?", (self._agent,)).fetchone()
        return float(row[0]) if row else 0.0
