"""What calls give for plain values. A missing value is None, never 0."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from freshet.errors import TryAgain


class Row(Mapping[str, Any]):
    """Features by name. Asking for one that is UNAVAILABLE raises TryAgain, since its value is not known."""

    __slots__ = ("_values", "lag_ms", "stale", "statuses")

    def __init__(self, values: dict[str, Any], statuses: dict[str, str], stale: bool, lag_ms: int | None) -> None:
        self._values = values
        self.statuses = statuses
        """Only the features that need a warning, such as MISSING or WARMING."""
        self.stale = stale
        """Whether a standby answered."""
        self.lag_ms = lag_ms
        """How long ago the state that answered was last known to be caught up."""

    def __getitem__(self, name: str) -> Any:
        value = self._values[name]
        if value is None and self.statuses.get(name) == "UNAVAILABLE":
            raise TryAgain(f"no replica could answer for {name!r}")
        return value

    def __contains__(self, name: object) -> bool:
        return name in self._values

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return f"Row({self._values}, statuses={self.statuses}, stale={self.stale}, lag_ms={self.lag_ms})"


@dataclass(frozen=True)
class Receipt:
    """Events that Kafka has. Pass it as `after` to wait until they count."""

    accepted: int
    token: str


@dataclass(frozen=True)
class Shadow:
    """What the shadow model made of the same features."""

    model: str
    score: float | None
    decision: str | None
    error: str | None


@dataclass(frozen=True)
class Decision:
    """A scored event. It has no score if it is the fallback, or if only rules decide."""

    id: Any
    event_time: datetime
    score: float | None
    decision: str | None
    model: str
    policy: int
    fallback: bool
    late: bool
    rollout: bool
    reasons: list[str]
    rules: list[str]
    shadow_rules: list[str]
    undecided_rules: list[str]
    features: Row
    shadow: Shadow | None
    receipt: Receipt | None
    """Set if the event was recorded."""
    baseline: float | None
    contributions: dict[str, float] | None
    """With `explain`, each feature's share of the way from `baseline` to the score."""


@dataclass(frozen=True)
class Ranked:
    """A candidate, with its place among those that were given or retrieved."""

    candidate: Mapping[str, Any]
    index: int
    score: float
    features: Row


@dataclass(frozen=True)
class Ranking:
    """The best candidates first, and by place, why any has no score."""

    model: str
    ranked: list[Ranked]
    unscored: dict[int, str]


@dataclass(frozen=True)
class Neighbour:
    """A key, with its cosine, dot product or distance."""

    key: dict[str, Any]
    score: float


@dataclass(frozen=True)
class Neighbours:
    """The nearest first."""

    neighbours: list[Neighbour]
    lag_ms: int


@dataclass(frozen=True)
class Models:
    """A scorer's models, and the instances that have yet to load them."""

    live: str | None
    shadow: str | None
    stored: list[str]
    behind: list[str]
    checked: int = 0
    """How many rows the server has just scored as Python did."""


@dataclass(frozen=True)
class Progress:
    """How far one phase of a long call has come. `total` is None if it is not known."""

    phase: str
    done: int
    total: int | None
    unit: str


@dataclass(frozen=True, repr=False)
class Backtest:
    """Past events, decided again. Its tables are DataFrames, and `report` is all of it as the server gave it."""

    events: int
    rules: Any
    decisions: Any
    changes: Any
    thresholds: Any
    report: dict[str, Any]

    def __repr__(self) -> str:
        return f"Backtest of {self.events} events\n\n{self.rules}\n\n{self.decisions}\n\n{self.changes}"
