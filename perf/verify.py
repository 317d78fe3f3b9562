"""Measures how exact, how quick and how often wrong `linksmith verify` is. docs/verify.md gives the method."""
import contextlib
import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from . import rows
from .measurements import Verdicts, VerifyRound, VerifyRuns
from .process import Process, Word, attempt
from .table import Table, VerdictsLine, each_round, progress, summarise
from .topologies import lan_of_50, torus_of_49
from .workspace import LINKSMITH, Document, write_yaml

TIMEOUT_S = 300
SMALL_FAULT = 1.25  # as a multiple of the tolerance


@dataclass(frozen=True)
class Mode:
    option: str
    top_rate_bps: int
    targets: rows.VerifyTargets
    runs_per_round: int  # of the right network on an idle machine


MODES = [Mode("--in-process", 10_000_000_000, rows.VERIFY_IN_PROCESS, runs_per_round=60),
         Mode("--lab", 500_000_000, rows.VERIFY_LAB, runs_per_round=30)]


@dataclass(frozen=True)
class Check:
    test: str
    is_forward: bool  # of a star's link: away from the hub
    verdict: str
    expected: float
    measured: float | None

    def measured_or(self, default: float) -> float:
        return default if self.measured is None else self.measured


@dataclass(frozen=True)
class Verification:
    verdict: str
    checks: Sequence[Check]
    time_s: float

    def of(self, *tests: str) -> list[Check]:
        return [check for check in self.checks if check.test in tests]


def verify(mode: Mode, topology: Document, tests: str = "", actual: Document | None = None) -> Verification:
    """Checks a network built from `actual` against `topology`. Each run draws a seed of its own."""
    command: list[Word] = [LINKSMITH, "verify", write_yaml("described.yaml", topology), mode.option, "--json"]
    if tests:
        command += ["--tests", tests]
    if actual is not None:
        command += ["--actual", write_yaml("actual.yaml", actual)]
    outcome = attempt(command, TIMEOUT_S)
    # Any verdict but a pass has an exit status above 0.
    if not outcome.output:
        raise outcome.failure()
    result = json.loads(outcome.output)
    checks = [Check(check["test"], check["from"] == "hub", check["verdict"], check["expected"], check["measured"])
              for check in result["checks"]]
    return Verification(result["verdict"], checks, outcome.seconds)


def star(*links: Document) -> Document:
    return {"links": {f"l{n}": {"between": ["hub", f"n{n}"], **keys} for n, keys in enumerate(links, start=1)}}


def range_of_links(mode: Mode) -> tuple[Document, Document]:
    """Five links that span the mode's range, and the same with a low rate forward and a long delay in reverse."""
    right, faulty = [], []
    for bps, delay_us in ((10_000, 0), (64_000, 100), (1_000_000, 1000), (100_000_000, 20_000),
                          (mode.top_rate_bps, 200_000)):
        low_bps = round(bps * (1 - SMALL_FAULT * mode.targets.bandwidth_percent / 100))
        long_us = round(delay_us + SMALL_FAULT * mode.targets.latency_us)
        right.append({"rate": f"{bps}bit", "delay": f"{delay_us}us"})
        faulty.append({"rate": f"{bps}bit", "forward": {"rate": f"{low_bps}bit", "delay": f"{delay_us}us"},
                       "reverse": {"delay": f"{long_us}us"}})
    return star(*right), star(*faulty)


def measure_round(mode: Mode) -> VerifyRound:
    radio_link = {"rate": "54Mbit", "delay": "20ms", "loss": "1%"}
    torus = verify(mode, torus_of_49(radio_link))
    lan = verify(mode, lan_of_50(radio_link))
    right, faulty = range_of_links(mode)
    exact = verify(mode, right, "latency,bandwidth")
    faults = verify(mode, right, "latency,bandwidth", actual=faulty)
    rare_loss = {"rate": "100Mbit", "loss": "0.01%"}
    rare = verify(mode, star(rare_loss), "loss", actual=star({**rare_loss, "forward": {"loss": "0.02%"}}))
    return VerifyRound(
        torus_s=torus.time_s,
        lan_s=lan.time_s,
        checks_not_passed=sum(check.verdict != "pass" for whole in (torus, lan)
                              for check in whole.of("latency", "loss", "bandwidth")),
        # What was not measured counts as a latency of 1 s, or a bandwidth of 0.
        worst_latency_error_us=max(abs(check.measured_or(1) - check.expected) * 1e6 for check in exact.of("latency")),
        worst_bandwidth_error_percent=max(abs(check.measured_or(0) / check.expected - 1) * 100
                                          for check in exact.of("bandwidth")),
        small_faults_found=sum(check.verdict == "fail" for check in faults.checks
                               if check.test == ("bandwidth" if check.is_forward else "latency")),
        rare_losses_told_apart=sum(check.verdict == ("fail" if check.is_forward else "pass")
                                   for check in rare.of("loss")))


def count_verdicts(runs: int, mode: Mode, topology: Document, tests: str = "",
                   actual: Document | None = None) -> Verdicts:
    counts = Counter(verify(mode, topology, tests, actual).verdict for _ in range(runs))
    return Verdicts(counts["pass"], counts["fail"], counts["inconclusive"])


@contextlib.contextmanager
def busy_machine(timeout_s: int) -> Iterator[None]:
    """Runs a spinning process for each CPU."""
    with contextlib.ExitStack() as rivals:
        for _ in os.sched_getaffinity(0):
            rivals.enter_context(Process(["sh", "-c", "while :; do :; done"], timeout_s))
        yield


def measure_error_rates(mode: Mode, rounds: int) -> VerifyRuns:
    idle_runs = rounds * mode.runs_per_round
    busy_runs, doubled_runs = idle_runs // 10, idle_runs * 4 // 10
    progress(f"verify {mode.option}, {idle_runs + busy_runs + doubled_runs} more runs")
    fast = {"rate": "54Mbit", "delay": "5ms", "loss": "2%", "queue": 50}
    slow = {"rate": "20Mbit", "delay": "1ms", "loss": "5%", "queue": 50}
    right = star(fast, slow)
    idle = count_verdicts(idle_runs, mode, right)
    with busy_machine(busy_runs * TIMEOUT_S):
        busy = count_verdicts(busy_runs, mode, right)
    doubled = count_verdicts(doubled_runs, mode, right, "loss", actual=star({**fast, "forward": {"loss": "4%"}}, slow))
    return VerifyRuns(idle, busy, doubled)


def verdicts_line(row: rows.VerdictsRow, runs: VerifyRuns) -> VerdictsLine:
    verdicts = row.verdicts(runs)
    return VerdictsLine(row.words, row.target.words, row.target.verdict(verdicts), verdicts.passed, verdicts.failed,
                        verdicts.inconclusive)


def tables(rounds: int) -> Iterator[Table]:
    for mode in MODES:
        name = f"verify {mode.option}"
        measured = [measure_round(mode) for _ in each_round(name, rounds)]
        yield Table(f"{name}; {rounds} rounds", rounds, summarise(rows.verify(mode.targets), measured))
        runs = measure_error_rates(mode, rounds)
        yield Table(f"{name}, verdicts of whole runs", rounds, [verdicts_line(row, runs) for row in rows.VERIFY_RUNS])
