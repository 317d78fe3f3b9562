"""Measures a link's delay and rate from outside: `linksmith load` on CPU 0 probes `linksmith run` on CPU 1."""
import json
import statistics
from collections.abc import Iterator
from dataclasses import dataclass

from . import rows
from .measurements import Timing, TimingRound
from .ports import MemifPorts, port_options
from .process import Failure, Process, output_of
from .table import Table, each_round, summarise
from .workspace import LINKSMITH

RINGS = ("rsize=14", "bsize=128")
FRAME_BITS = 60 * 8  # a link's rate does not count the FCS
ON_TIME_NS = 20_000
TURNS = 5


@dataclass(frozen=True)
class Probing:
    """One run of the tester. Its latencies are those beyond the delay that it was told to expect."""

    sent: int
    received_pps: float
    early: int
    on_time: int
    median_latency_us: float


def probe(link_options: str, load_options: str) -> Probing:
    result = json.loads(output_of(
        [LINKSMITH, "run", "--cores", 1, "--memory", "256MiB", *port_options(MemifPorts("server", RINGS)),
         *link_options.split(), "--",
         LINKSMITH, "load", "--cores", 0, "--json", "--drain", "100ms", *port_options(MemifPorts("client", RINGS)),
         *load_options.split()], timeout_s=90))
    latency = result["latency_ns"]
    if latency is None or result["received"]["rate_pps"] is None:
        raise Failure(f"too few frames crossed the link with {link_options}: {json.dumps(result['received'])}")
    return Probing(sent=result["sent"]["frames"], received_pps=result["received"]["rate_pps"], early=latency["early"],
                   on_time=sum(count for upper_ns, count in latency["histogram"] if upper_ns <= ON_TIME_NS),
                   median_latency_us=latency["p50"] / 1e3)


def empty_loop_lost_percent() -> float:
    """On the worker's CPU, while the tester's spins too."""
    doctor = [LINKSMITH, "doctor", "--duration", "3s"]
    with Process([*doctor, "--cores", "0"], timeout_s=60) as neighbour:
        report = json.loads(output_of([*doctor, "--cores", "1", "--json"]))
        neighbour.wait().checked()
    return float(100 * report["poll_gaps"][0]["lost_over_10us"])


def top_pps() -> int:
    """The lowest of several tries, which the path should hold through the machine's changes of speed."""
    return int(min(probe("--delay 10ms", "--duration 1s").received_pps for _ in range(TURNS)))


def measure_at(pps: int, top: int) -> Timing:
    undelayed, delayed = [], []
    # The path's own latency changes from run to run, so the two sides take short turns.
    for _ in range(TURNS):
        undelayed.append(probe("--delay 0", f"--rate {pps}pps --duration 500ms"))
        delayed.append(probe("--delay 10ms", f"--rate {pps}pps --duration 500ms --expect 10ms"))
    lost_percent = empty_loop_lost_percent()
    # The link is offered more than its rate. Until its queue has filled, a pause of the tester leaves it idle.
    limited = probe(f"--delay 10ms --rate {pps * FRAME_BITS}bit --queue 200ms",
                    f"--rate {min(pps * 5 // 4, top)}pps --duration 11s --warm-up 1s --expect 10ms")
    return Timing(
        early_frames=sum(probing.early for probing in (*delayed, limited)),
        rate_error_ppm=abs(limited.received_pps / pps - 1) * 1e6,
        undelayed_latency_us=statistics.median(probing.median_latency_us for probing in undelayed),
        delay_error_us=statistics.median(with_delay.median_latency_us - without.median_latency_us
                                         for without, with_delay in zip(undelayed, delayed)),
        late_percent=100 - 100 * sum(probing.on_time for probing in delayed) / sum(probing.sent for probing in delayed),
        empty_loop_lost_percent=lost_percent)


def measure_round() -> TimingRound:
    top = top_pps()
    return TimingRound(top / 1e6, {load: measure_at(top * load // 100, top) for load in rows.TIMING_LOADS_PERCENT})


def tables(rounds: int) -> Iterator[Table]:
    measured = [measure_round() for _ in each_round("timing", rounds)]
    yield Table(f"A link of 10 ms, probed from outside with 64-byte frames; {rounds} rounds", rounds,
                summarise(rows.TIMING, measured))
