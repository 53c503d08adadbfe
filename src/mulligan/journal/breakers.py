"""A circuit breaker for each agent, and its provider's rate limit, shared by every process."""

from mulligan.core.errors import MechanismFailed
from mulligan.journal.runs import Journal

FAILURES_TO_OPEN = 3
_ENSURE = "INSERT OR IGNORE INTO breakers VALUES (?, 0, 0, 0)"


class Breaker:
    """Serves one call. `task` names a task of a batch, whose failures alone must not stop all the others."""

    def __init__(self, journal: Journal, agent: str, cool_down: float, task: str = "") -> None:
        self._journal = journal
        self._agent = agent
        self._cool_down = cool_down
        self._task = task.encode()
        self._known_hold = self.held_until()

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
        alone = not succeeded and self._fails_alone()
        with self._journal.writing() as db:
            db.execute(_ENSURE, (self._agent,))
            values = {"agent": self._agent, "now": now, "known": self._known_hold, "most": FAILURES_TO_OPEN - 1}
            if succeeded:  # a limit that another call met while this one ran still stands
                change = "failures = 0, held_until = CASE WHEN held_until > :known THEN held_until ELSE 0 END"
            else:
                change = f"failures = {'min(failures + 1, :most)' if alone else 'failures + 1'}, opened = :now"
            db.execute(f"UPDATE breakers SET {change} WHERE agent = :agent", values)
        return self._failures() >= FAILURES_TO_OPEN

    def _failures(self) -> int:
        with self._journal.reading() as db:
            row = db.execute("SELECT failures FROM breakers WHERE agent = ?", (self._agent,)).fetchone()
        return int(row[0]) if row else 0

    def _fails_alone(self) -> bool:
        """Whether every failure of the present row is this task's."""
        if not self._task or (failures := self._failures()) >= FAILURES_TO_OPEN:
            return False
        if not failures or self._journal.get("breakers", self._agent) != self._task:
            self._journal.put("breakers", self._agent, b"" if failures else self._task)
            return not failures
        return True

    def hold(self, until: float) -> None:
        """The provider has said not to call before this time."""
        with self._journal.writing() as db:
            db.execute(_ENSURE, (self._agent,))
            db.execute("UPDATE breakers SET held_until = max(held_until, ?) WHERE agent = ?", (until, self._agent))

    def held_until(self) -> float:
        with self._journal.reading() as db:
            row = db.execute("SELECT held_until FROM breakers WHERE agent = ?", (self._agent,)).fetchone()
        return row[0] if row and isinstance(row[0], float) else 0.0
