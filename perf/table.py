"""From rounds of measurements to medians and verdicts, and from those to text or JSON."""
import dataclasses
import json
import statistics
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

Measurement = TypeVar("Measurement")
Judged = TypeVar("Judged")

JSON_VERSION = 1
MISSED = "MISSED"


def progress(news: str) -> None:
    print(f"perf: {news}", file=sys.stderr)


def each_round(part: str, rounds: int) -> Iterator[int]:
    """Counts from 1, and says which round begins."""
    for number in range(1, rounds + 1):
        progress(f"{part}, round {number} of {rounds}")
        yield number


@dataclass(frozen=True)
class Target(Generic[Judged]):
    words: str
    is_met: Callable[[Judged], bool]

    def verdict(self, figure: Judged) -> str:
        if not self.words:
            return ""
        return "met" if self.is_met(figure) else MISSED


NO_TARGET: Target[float] = Target("", lambda figure: True)


def below(limit: float) -> Target[float]:
    return Target(f"< {limit:g}", lambda figure: figure < limit)


def at_most(limit: float) -> Target[float]:
    return Target(f"<= {limit:g}", lambda figure: figure <= limit)


def at_least(limit: float, aim: float | None = None) -> Target[float]:
    """The aim is only printed; missing it is no failure."""
    return Target(f">= {limit:g}" + ("" if aim is None else f", aim {aim:g}"), lambda figure: figure >= limit)


def within(limit: float) -> Target[float]:
    return Target(f"within {limit:g}", lambda figure: abs(figure) <= limit)


def exactly(count: int) -> Target[float]:
    return Target(str(count), lambda figure: figure == count)


@dataclass(frozen=True)
class Row(Generic[Measurement]):
    """A figure that each round's measurement gives. The target is for its median, or if `summed` for its sum."""

    words: str
    unit: str
    figure: Callable[[Measurement], float]
    target: Target[float] = NO_TARGET
    summed: bool = False


@dataclass(frozen=True)
class Line:
    """A printed row. The fields of this class and its subclasses are the JSON keys."""

    name: str
    target: str
    verdict: str

    # Each column's heading, with the field under it and that field's format.
    COLUMNS: ClassVar[dict[str, tuple[str, str]]] = {}
    COLUMN_WIDTH: ClassVar[int] = 9
    NAME_HEADING: ClassVar[str] = ""


@dataclass(frozen=True)
class MedianLine(Line):
    median: float
    least: float
    most: float
    values: Sequence[float]

    COLUMNS = {"median": ("median", ".2f"), "least": ("least", ".2f"), "most": ("most", ".2f")}


@dataclass(frozen=True)
class RatioLine(MedianLine):
    """The ratio of two packet rates, with the median of each."""

    mpps: float
    beside_mpps: float

    COLUMNS = {"Mpps": ("mpps", ".1f"), "beside": ("beside_mpps", ".1f"), **MedianLine.COLUMNS}
    COLUMN_WIDTH = 7


@dataclass(frozen=True)
class VerdictsLine(Line):
    """How many runs of `linksmith verify` ended in each way."""

    passed: int
    failed: int
    inconclusive: int

    COLUMNS = {"pass": ("passed", "d"), "fail": ("failed", "d"), "unsure": ("inconclusive", "d")}
    NAME_HEADING = "runs"


def median_line(name: str, values: Sequence[float], target: Target[float]) -> MedianLine:
    median = statistics.median(values)
    return MedianLine(name, target.words, target.verdict(median), median, min(values), max(values), values)


def summarise(rows: Iterable[Row[Measurement]], measurements: Sequence[Measurement]) -> list[MedianLine]:
    lines = []
    for row in rows:
        values = [row.figure(measurement) for measurement in measurements]
        name = f"{row.words} ({row.unit})" if row.unit else row.words
        lines.append(median_line(name, [sum(values)] if row.summed else values, row.target))
    return lines


@dataclass(frozen=True)
class Table:
    """Its rows are all of one class, and there is at least one."""

    title: str
    rounds: int
    rows: Sequence[Line]

    def misses_a_target(self) -> bool:
        return any(row.verdict == MISSED for row in self.rows)

    def as_text(self) -> str:
        kind = type(self.rows[0])

        def aligned(name: str, cells: Iterable[str], target: str) -> str:
            return f"{name:44} {' '.join(cell.rjust(kind.COLUMN_WIDTH) for cell in cells)}   {target}\n"

        text = f"{self.title}\n" + aligned(kind.NAME_HEADING, kind.COLUMNS, "target")
        for row in self.rows:
            cells = (format(getattr(row, field), style) for field, style in kind.COLUMNS.values())
            text += aligned(row.name, cells, f"{row.target} {row.verdict}")
        return text


def print_json(**fields: object) -> None:
    """Prints one document. Dataclasses among the fields become objects."""
    print(json.dumps({"version": JSON_VERSION, **fields}, indent=2, default=dataclasses.asdict))
