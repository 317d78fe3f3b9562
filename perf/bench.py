"""Measures how exact `linksmith bench` is on linksmith's own links, and its tester's speed beside testpmd's flowgen.

docs/bench.md gives the method.
"""
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from . import rows
from .measurements import BenchAccuracy, TopRates
from .network import running
from .ports import MemifPorts, port_options
from .process import attempt, output_of
from .table import Table, each_round, summarise
from .workspace import LINKSMITH, ROOT, Document

RINGS = ("rsize=14",)
DELAY_NS = 1_000_000
OUTLINE = ROOT / "perf/flowgen.yaml"


@dataclass(frozen=True)
class Link:
    """The device under test, with the size of frame at which it is tested."""

    rate_bps: int
    frame_bytes: int

    @property
    def pps(self) -> float:
        preamble_and_gap_bytes = 20
        return self.rate_bps / 8 / (self.frame_bytes + preamble_and_gap_bytes)

    @property
    def queue_frames(self) -> int:
        """4 ms of traffic."""
        return round(self.pps * 0.004)


LINKS = [Link(100_000_000, 1518), Link(1_000_000_000, 512), Link(500_000_000, 64)]


def bench_across(link: Link, *options: str) -> Document:
    with running([*port_options(MemifPorts("server", RINGS)), "--rate", f"{link.rate_bps}bit", "--overhead", "ethernet",
                  "--delay", f"{DELAY_NS}ns", "--queue", link.queue_frames], timeout_s=200):
        outcome = attempt([LINKSMITH, "bench", *port_options(MemifPorts("client", RINGS)), "--sizes", link.frame_bytes,
                           "--json", *options], timeout_s=180)
    result: Document = json.loads(outcome.output or "{}")
    if result.get("failed_trials") != 0:
        raise outcome.failure()
    return result


def error_percent(results: list[Document], key: str, right: float) -> float:
    """Of the only frame size's result. A search that found nothing counts as 0, which is 100% off."""
    found: float | None = results[0][key] if results else None
    return abs((found or 0) / right - 1) * 100


def measure_accuracy(link: Link) -> BenchAccuracy:
    defaults = bench_across(link)
    bursts = bench_across(link, "--tests", "back-to-back")
    right_latency_ns = DELAY_NS + 1e9 / link.pps
    # A latency that was not measured counts as 0 too.
    medians_ns = [trial["latency_ns"]["p50"] if trial["latency_ns"] else 0 for trial in defaults["latency"]] or [0]
    return BenchAccuracy(
        zero_loss_error_percent=error_percent(defaults["throughput"], "zero_loss_pps", link.pps),
        partial_loss_error_percent=error_percent(defaults["throughput"], "partial_loss_pps", link.pps),
        worst_latency_error_us=max(abs(median_ns - right_latency_ns) for median_ns in medians_ns) / 1e3,
        buffer_error_percent=error_percent(bursts["back_to_back"], "buffer_frames", link.queue_frames),
        time_s=defaults["trials"][0]["duration_s"])


@dataclass(frozen=True, order=True)
class Traffic:
    size: int
    flows: int


def measure_top_rates(rounds: int) -> dict[Traffic, list[TopRates]]:
    """The outline has a task for each generator, and each of its repeats is a round."""
    result = json.loads(output_of([LINKSMITH, "bench", OUTLINE, "--repeat", rounds, "--out", "out", "--json"],
                                  timeout_s=rounds * 200))
    metrics: dict[tuple[Traffic, int], Document] = defaultdict(dict)
    for trial in result["trials"]:
        traffic = Traffic(int(trial["settings"]["size"]), int(trial["settings"]["flows"]))
        (prober,) = (evaluation for evaluation in trial["evaluations"] if evaluation["kind"] == "prober")
        metrics[traffic, trial["repeat"]][trial["task"]] = prober["metrics"]
    rates = defaultdict(list)
    for (traffic, _), by_task in sorted(metrics.items()):
        # The tester's rate is that of each direction.
        rates[traffic].append(TopRates(flowgen_mpps=by_task["flowgen"]["summed_pps"] / 1e6,
                                       tester_mpps=2 * by_task["tester"]["forwarded_pps"] / 1e6))
    return rates


def tables(rounds: int) -> Iterator[Table]:
    for link in LINKS:
        measured = [measure_accuracy(link) for _ in each_round(f"bench at {link.frame_bytes} bytes", rounds)]
        yield Table(f"bench across {link.rate_bps // 1_000_000} Mbit/s, 1 ms and a queue of {link.queue_frames}, "
                    f"at {link.frame_bytes} bytes; {rounds} rounds", rounds, summarise(rows.BENCH_ACCURACY, measured))
    yield Table(f"top rate through OVS-DPDK, both directions summed; {rounds} rounds", rounds,
                [line for traffic, rates in measure_top_rates(rounds).items()
                 for line in summarise(rows.bench_top_rates(traffic.size, traffic.flows), rates)])
