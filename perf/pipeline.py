"""Times one worker on links with each effect, rules and frame sizes, beside dpdk-testpmd and the simplest link."""
import statistics
from collections.abc import Iterator, Sequence

from . import rows
from .measurements import Rates
from .process import Failure
from .subjects import Subject, write_fast_trace
from .table import RatioLine, Table, each_round, median_line, progress


def measure_round(comparisons: Sequence[rows.Comparison]) -> dict[str, Rates]:
    """Returns the rates by the rows' words.

    The two sides of a ratio are measured next to each other. So if two consecutive rows have the same baseline, it is
    measured once, between their subjects.
    """
    rates = {}
    just_measured: Subject | None = None
    beside_mpps = 0.0
    for row in comparisons:
        subject_mpps = row.subject.mpps()
        if row.beside == just_measured:
            just_measured = None
        else:
            beside_mpps = row.beside.mpps()
            just_measured = row.beside
        rates[row.words] = Rates(subject_mpps, beside_mpps)
        progress(f"{row.words}: {subject_mpps:.1f} beside {beside_mpps:.1f} Mpps")
    return rates


def ratio_line(row: rows.Comparison, rates: Sequence[Rates]) -> RatioLine:
    ratio = median_line(row.words, [rate.subject_mpps / rate.beside_mpps for rate in rates], row.target)
    return RatioLine(**vars(ratio), mpps=statistics.median(rate.subject_mpps for rate in rates),
                     beside_mpps=statistics.median(rate.beside_mpps for rate in rates))


def tables(rounds: int, picks: Sequence[str] = ()) -> Iterator[Table]:
    """With `picks`, times only the rows whose words contain one of them."""
    comparisons = [row for row in rows.PIPELINE if not picks or any(pick in row.words for pick in picks)]
    if not comparisons:
        raise Failure(f"no row of the pipeline has any of these words: {', '.join(picks)}")
    write_fast_trace()
    measured = [measure_round(comparisons) for _ in each_round("pipeline", rounds)]
    yield Table(f"One worker, both directions summed; {rounds} rounds", rounds,
                [ratio_line(row, [rates[row.words] for rates in measured]) for row in comparisons])
