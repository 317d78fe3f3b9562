"""Every row that the benchmarks and the soak print, with its words, its unit and its target.

Scripts find a row by its words, so those stay as they are. Where a row is an experiment of its own, as in the
pipeline and limits parts, it also says what to run.
"""
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from . import subjects
from .measurements import (BenchAccuracy, Cloning, Cost, HeldFrame, LabsRound, MatrixRound, QueueRound, RunRound,
                           Scaling, ShadowRound, SoakAudit, TimingRound, TopRates, Verdicts, VerifyRound, VerifyRuns)
from .ports import NullPorts, PcapPorts
from .subjects import FLOOR, NULLS, SUBNETS_15, SUBNETS_2000, Replay, Subject, Testpmd, level_pattern, link, simplest
from .table import NO_TARGET, Row, Target, at_least, at_most, below, exactly, within


@dataclass(frozen=True)
class Comparison:
    """The target is for the subject's packet rate over that of `beside`."""

    words: str
    subject: Subject
    beside: Subject
    target: Target[float] = NO_TARGET


def effect(words: str, subject: Subject) -> Comparison:
    return Comparison(f"{words} / simplest", subject, simplest(), at_least(0.85, aim=0.95))


def spreading(words: str, ports: NullPorts | PcapPorts, *touches: str, **keys: Any) -> Comparison:
    return Comparison(f"one direction, {words}: two workers / one", subjects.spread(ports, 2, *touches, **keys),
                      subjects.spread(ports, 1, *touches, **keys), at_least(1.7, aim=1.9))


PIPELINE = [
    Comparison("simplest link / floor", simplest(), FLOOR, at_least(0.7, aim=0.85)),
    effect("loss", simplest("loss", loss="0.1%")),
    effect("loss in bursts", simplest("loss", loss="0.1% burst 4")),
    effect("correlated loss", simplest("loss", loss="0.3% correlation 25%")),
    effect("uniform jitter", simplest(jitter="1ms")),
    effect("normal jitter", simplest(jitter="1ms", distribution="normal")),
    effect("duplication", simplest("duplicated", duplicate="0.1%")),
    effect("corruption", simplest("corrupted", corrupt="0.1%")),
    effect("bit errors", simplest("corrupted", corrupt="ber 1e-6")),
    effect("reordering", simplest("reordered", reorder="0.1% distance 3")),
    effect("a bucket", simplest(burst="64KiB")),
    effect("cells", simplest(cell="48 overhead 5")),
    effect("a policer", simplest(policer="40Gbit")),
    effect("RED", simplest(aqm="red min 300")),
    effect("CoDel", simplest(aqm="codel")),
    effect("PIE", simplest(aqm="pie")),
    effect("slots", simplest(slot="10us max 20us", queue=100000)),
    effect("a trace", simplest(rate=None, trace=subjects.FAST_TRACE, queue=1000000)),
    effect("a timed rate", simplest(patterns=[subjects.TIMED_RATE])),
    effect("a timed loss", simplest(patterns=[{"driven": "time", "every": 1000}])),
    effect("a delay pattern", simplest(patterns=[level_pattern("delay", {1: "10ms", 1001: "10001us"})])),
    effect("a queue pattern", simplest(patterns=[level_pattern("queue", {1: 5000, 1001: 6000})])),
    effect("a jitter for each packet",
           simplest(patterns=[level_pattern("jitter", {i: f"{i * 37 % 100}us" for i in range(1, 2001)})])),
    effect("an event", simplest(events=[{"at": "1h", "link": "link", "state": "down"}])),
    Comparison("realistic link / simplest", subjects.REALISTIC, simplest(), at_least(0.6, aim=0.8)),
    Comparison("a packet log / simplest", simplest(options=["--packet-log", "log.csv"]), simplest()),
    Comparison("a recording / simplest", simplest("loss", loss="0.1%", options=["--record", "recording"]), simplest()),
    Comparison("every effect / floor", subjects.EVERY_EFFECT, FLOOR, at_least(0.3, aim=0.5)),
    *(Comparison(f"reordering {shape} jitter / floor",
                 link(NULLS, jitter="1ms", jitter_reorders=True, distribution=shape), FLOOR, at_least(0.4, aim=0.55))
      for shape in ("uniform", "normal", "pareto")),
    Comparison("a netem line / floor",
               link(NULLS, "loss", rate=None, delay=None, netem="delay 10ms 1ms distribution normal loss 0.3% 25%"),
               FLOOR),
    Comparison("replay, realistic / no effect", subjects.REALISTIC_REPLAY, Replay()),
    Comparison("15 rules / none", link(SUBNETS_15, "rules", flows=subjects.subnet_rules(15)),
               link(SUBNETS_15), at_least(0.75, aim=0.9)),
    Comparison("15 rules with rates and delays / none",
               link(SUBNETS_15, "rules", flows=subjects.shaped_subnet_rules(15)),
               link(SUBNETS_15), at_least(0.75, aim=0.9)),
    Comparison("a pattern with a filter / none",
               link(SUBNETS_15, "pattern", patterns=[{**subjects.LOSS_PATTERN, "match": "udp port 9"}]),
               link(SUBNETS_15), at_least(0.85, aim=0.95)),
    Comparison("2000 rules with rates and delays / none",
               link(SUBNETS_2000, "rules", flows=subjects.shaped_subnet_rules(2000)),
               link(SUBNETS_2000), at_least(0.4, aim=0.6)),
    Comparison("15 branches of 3 classes under a binding trunk / no rules",
               subjects.binding(subjects.CLASSES_15, "rules", queue=100,
                                flows=subjects.branches(15, "1Gbit", subjects.THREE_CLASSES)),
               link(subjects.CLASSES_15), at_least(0.5, aim=0.7)),
    Comparison("2000 branches under a binding trunk / no rules",
               subjects.binding(SUBNETS_2000, "rules", queue=20, flows=subjects.branches(2000, "10Mbit")),
               link(SUBNETS_2000), at_least(0.3)),
    Comparison("fq_codel with 1024 busy flows / no AQM", subjects.binding(subjects.FLOWS_1024, aqm="fq_codel"),
               link(subjects.FLOWS_1024), at_least(0.45)),
    Comparison("100,000 connections / no pattern",
               link(subjects.CONNECTIONS, "pattern", patterns=[{"at": 3, "per_flow": True, "max_flows": 100000}]),
               link(subjects.CONNECTIONS), at_least(0.4, aim=0.6)),
    Comparison("IMIX / testpmd", link(subjects.IMIX, rate="400Gbit"), Testpmd(subjects.IMIX), at_least(0.4, aim=0.6)),
    Comparison("1000 links / testpmd", subjects.THOUSAND_LINKS, Testpmd(subjects.VLANS), at_least(0.35, aim=0.5)),
    Comparison("128 B / floor", link(NullPorts(128), rate="400Gbit"), FLOOR, at_least(0.55, aim=0.7)),
    Comparison("256 B / floor", link(NullPorts(256), rate="400Gbit"), FLOOR, at_least(0.4, aim=0.55)),
    Comparison("512 B / floor", link(NullPorts(512), rate="400Gbit"), FLOOR, at_least(0.3, aim=0.45)),
    Comparison("1514 B / floor", link(NullPorts(1514), rate="400Gbit"), FLOOR, at_least(0.16, aim=0.3)),
    Comparison("memif / testpmd", simplest(ports=subjects.MEMIF), Testpmd(subjects.MEMIF), at_least(0.8, aim=0.95)),
    spreading("64 B", NULLS),
    spreading("IMIX", subjects.IMIX),
    spreading("loss in bursts and jitter", NULLS, "loss", loss="0.1% burst 4", jitter="1ms", distribution="normal"),
    spreading("15 rules", SUBNETS_15, "rules", flows=subjects.subnet_rules(15)),
]

RUN: list[Row[RunRound]] = [
    Row("64 B, 1 ms", "Mpps", lambda m: m.delay_1ms_mpps),
    Row("64 B, 100 ms", "Mpps", lambda m: m.delay_100ms_mpps),
    Row("64 B, 1 s", "Mpps", lambda m: m.delay_1s_mpps),
    Row("testpmd txonly", "Mpps", lambda m: m.txonly_mpps),
    Row("generator", "Mpps", lambda m: m.generator_mpps),
    Row("testpmd rxonly", "Mpps", lambda m: m.rxonly_mpps),
    Row("receiver", "Mpps", lambda m: m.receiver_mpps),
    Row("generator and receiver on one core", "Mpps", lambda m: m.generator_and_receiver_mpps),
    Row("two links, one worker", "Mpps", lambda m: m.one_worker_mpps),
    Row("two links, two workers", "Mpps", lambda m: m.two_workers_mpps),
    Row("100 ms / 1 ms", "", lambda m: m.delay_100ms_mpps / m.delay_1ms_mpps, at_least(0.9, aim=1)),
    Row("1 s / 1 ms", "", lambda m: m.delay_1s_mpps / m.delay_1ms_mpps, at_least(0.9, aim=1)),
    Row("generator / testpmd txonly", "", lambda m: m.generator_mpps / m.txonly_mpps, at_least(0.7, aim=1)),
    Row("receiver / testpmd rxonly", "", lambda m: m.receiver_mpps / m.rxonly_mpps, at_least(0.7, aim=1)),
    Row("two workers / one", "", lambda m: m.two_workers_mpps / m.one_worker_mpps, at_least(1.8, aim=2)),
    Row("loading 100 million hits", "s", lambda m: m.pattern_load_s, below(1)),
    Row("a flag from one core to the other", "ns", lambda m: m.handover_ns),
    Row("the shared state, for each burst", "ns", lambda m: m.claims_ns),
]
HELD_FRAME: list[Row[HeldFrame]] = [
    Row("resident bytes per held frame", "", lambda m: m.large_budget_bytes, at_most(96)),
    Row("the same with the share for mbufs", "", lambda m: m.small_budget_bytes, at_most(128)),
]


def timing_at(load: int) -> list[Row[TimingRound]]:
    """Near the top rate, which itself varies, lateness has no target."""
    has_headroom = load <= 50
    return [
        Row(f"{load}%: early frames, in all rounds", "", lambda m: m.by_load_percent[load].early_frames, exactly(0),
            summed=True),
        Row(f"{load}%: rate error", "parts in a million", lambda m: m.by_load_percent[load].rate_error_ppm, below(100)),
        Row(f"{load}%: median with no delay", "us", lambda m: m.by_load_percent[load].undelayed_latency_us),
        Row(f"{load}%: median error less that", "us", lambda m: m.by_load_percent[load].delay_error_us,
            within(1) if has_headroom else NO_TARGET),
        Row(f"{load}%: over 20 us late", "%", lambda m: m.by_load_percent[load].late_percent),
        Row(f"{load}%: lost by an empty loop", "%", lambda m: m.by_load_percent[load].empty_loop_lost_percent),
        Row(f"{load}%: late less 3 x lost", "points",
            lambda m: m.by_load_percent[load].late_percent - 3 * m.by_load_percent[load].empty_loop_lost_percent,
            at_most(0.5) if has_headroom else NO_TARGET),
    ]


TIMING_LOADS_PERCENT = (10, 50, 90)
TIMING: list[Row[TimingRound]] = [
    Row("top rate of the probed path", "Mpps", lambda m: m.top_mpps),
    *(row for load in TIMING_LOADS_PERCENT for row in timing_at(load)),
]

LABS: list[Row[LabsRound]] = [
    Row("TCP, testpmd, no delay", "Gbit/s", lambda m: m.testpmd_gbps),
    Row("TCP, lab, 10 ms", "Gbit/s", lambda m: m.lab_gbps),
    Row("lab / testpmd", "", lambda m: m.lab_gbps / m.testpmd_gbps, at_least(1)),
    Row("with 999 idle links / without", "", lambda m: m.crowded_lab_gbps / m.lab_gbps),
    Row("50-node LAN, start", "s", lambda m: m.lan.time_s, below(2)),
    Row("7x7 torus, start", "s", lambda m: m.torus.time_s, below(2)),
    Row("1000-node star, start", "s", lambda m: m.star.time_s, below(10)),
    Row("1000-node star, memory", "MiB", lambda m: m.star.memory_mib, below(1536)),
    Row("1000-node star, idle", "% CPU", lambda m: m.star.idle_cpu_percent),
]


def beside_linux(flow: int, name: str) -> list[Row[QueueRound]]:
    def error(ours: float, theirs: float) -> float:
        return 100 * (ours / theirs - 1)

    return [
        Row(f"{name}: share in Linux", "%", lambda m: m.linux[flow].share_percent),
        Row("  linksmith's differs by", "%",
            lambda m: error(m.linksmith[flow].share_percent, m.linux[flow].share_percent), within(10)),
        Row(f"{name}: median queueing delay in Linux", "ms", lambda m: m.linux[flow].delay_ms),
        Row("  linksmith's differs by", "%", lambda m: error(m.linksmith[flow].delay_ms, m.linux[flow].delay_ms),
            within(10)),
    ]


FQ_CODEL = [row for flow, name in enumerate(("CUBIC", "Reno", "UDP over its share", "sparse UDP"))
            for row in beside_linux(flow, name)]


@dataclass(frozen=True)
class VerifyTargets:
    """The latency and the bandwidth are the tolerances that `linksmith verify` claims in one mode."""

    latency_us: float
    bandwidth_percent: float
    time_s: float


VERIFY_IN_PROCESS = VerifyTargets(latency_us=20, bandwidth_percent=0.5, time_s=10)
VERIFY_LAB = VerifyTargets(latency_us=200, bandwidth_percent=1, time_s=30)


def verify(targets: VerifyTargets) -> list[Row[VerifyRound]]:
    return [
        Row("7x7 torus", "s", lambda m: m.torus_s, below(targets.time_s)),
        Row("50-node LAN", "s", lambda m: m.lan_s, below(targets.time_s)),
        Row("their checks that did not pass", "", lambda m: m.checks_not_passed, exactly(0)),
        Row("worst latency error", "us", lambda m: m.worst_latency_error_us, below(targets.latency_us)),
        Row("worst bandwidth error", "%", lambda m: m.worst_bandwidth_error_percent, below(targets.bandwidth_percent)),
        Row("small faults found, of 10", "", lambda m: m.small_faults_found, exactly(10)),
        Row("0.01% and 0.02% told apart", "", lambda m: m.rare_losses_told_apart, exactly(2)),
    ]


@dataclass(frozen=True)
class VerdictsRow:
    words: str
    verdicts: Callable[[VerifyRuns], Verdicts]
    target: Target[Verdicts]


VERIFY_RUNS = [
    VerdictsRow("right network, idle machine", lambda m: m.idle_machine,
                Target("0.1% fail, under 1% inconclusive",
                       lambda v: v.failed <= v.runs / 1000 and v.inconclusive < v.runs / 100)),
    VerdictsRow("right network, busy machine", lambda m: m.busy_machine,
                Target("0.1% fail", lambda v: v.failed <= v.runs / 1000)),
    VerdictsRow("doubled loss", lambda m: m.doubled_loss, Target("99% fail", lambda v: v.failed >= v.runs * 0.99)),
]

BENCH_ACCURACY: list[Row[BenchAccuracy]] = [
    Row("error of the rate at zero loss", "%", lambda m: m.zero_loss_error_percent, below(1)),
    Row("error of the rate at 0.5% loss", "%", lambda m: m.partial_loss_error_percent, below(1)),
    Row("worst error of a median latency", "us", lambda m: m.worst_latency_error_us, below(20)),
    Row("error of the buffer", "%", lambda m: m.buffer_error_percent, below(5)),
    Row("time with the defaults", "s", lambda m: m.time_s, below(30)),
]


def bench_top_rates(size: int, flows: int) -> list[Row[TopRates]]:
    traffic = f"{size} B, {flows} {'flow' if flows == 1 else 'flows'}"
    return [
        Row(f"{traffic}: flowgen", "Mpps", lambda m: m.flowgen_mpps),
        Row(f"{traffic}: the tester", "Mpps", lambda m: m.tester_mpps),
        Row(f"{traffic}: ratio", "", lambda m: m.tester_mpps / m.flowgen_mpps, at_least(0.95)),
    ]


MATRIX: list[Row[MatrixRound]] = [
    Row("9 x 9, 1 MB under BBR", "s", lambda m: m.pairs.cost.time_s, below(60)),
    Row("  cells that did not pass", "", lambda m: m.pairs.not_passed, exactly(0)),
    Row("  cells that ran again", "", lambda m: m.pairs.repeated),
    Row("9 x 9 with iperf3", "s", lambda m: m.iperf3.cost.time_s),
    Row("  cells that did not pass", "", lambda m: m.iperf3.not_passed),
    Row("1000 peers, 10 kB with 8 others each", "s", lambda m: m.swarm.cost.time_s, below(60)),
    Row("  flows that did not pass", "", lambda m: m.swarm.not_passed, exactly(0)),
    Row("the same with 16 others each", "s", lambda m: m.double_swarm.cost.time_s),
    Row("  flows that did not pass", "", lambda m: m.double_swarm.not_passed),
    Row("10 million records", "s", lambda m: m.records.cost.time_s, below(30)),
    Row("  the largest process", "MiB", lambda m: m.records.cost.peak_mib, below(200)),
]


def clone_rows(machines: str, cloning: Callable[[ShadowRound], Cloning], limit_ms: int,
               with_pause: bool = False) -> list[Row[ShadowRound]]:
    pause: Row[ShadowRound] = Row(f"{machines}: pause that guests saw", "ms", lambda m: cloning(m).pause_ms,
                                  below(limit_ms))
    return [
        Row(f"{machines}: longest hold", "ms", lambda m: cloning(m).held_ms, below(limit_ms)),
        *([pause] if with_pause else []),
        Row(f"{machines}: the whole clone", "s", lambda m: cloning(m).clone_s),
    ]


SHADOW: list[Row[ShadowRound]] = [
    *clone_rows("2 x 256 MiB", lambda m: m.two_small, limit_ms=30, with_pause=True),
    *clone_rows("2 x 2 GiB", lambda m: m.two_large, limit_ms=100, with_pause=True),
    *clone_rows("8 x 256 MiB", lambda m: m.eight_small, limit_ms=30),
    *clone_rows("8 x 256 MiB on one LAN", lambda m: m.eight_small_on_one_lan, limit_ms=30),
    *clone_rows("8 x 2 GiB", lambda m: m.eight_large, limit_ms=100),
    Row("64 B", "Mpps", lambda m: m.small_frames.plain_mpps),
    Row("64 B, mirrored", "Mpps", lambda m: m.small_frames.mirrored_mpps),
    Row("64 B: the mirror costs", "%", lambda m: m.small_frames.cost_percent, below(25)),
    Row("1514 B", "Mpps", lambda m: m.large_frames.plain_mpps),
    Row("1514 B, 4 Gbit/s of them mirrored", "Mpps", lambda m: m.large_frames.mirrored_mpps),
    Row("1514 B: the mirror costs", "%", lambda m: m.large_frames.cost_percent, below(25)),
]


@dataclass(frozen=True)
class Refusal:
    """The command must end with status 2, and its message must contain `says`. `large_inputs` writes its files."""

    words: str
    command: str
    says: str

    def rows(self) -> list[Row[Cost]]:
        """The memory has no target here: a command that needs over 1 GiB meets its address space's limit and fails."""
        return [Row(self.words, "s", lambda m: m.time_s, below(10)), Row(self.words, "MiB", lambda m: m.peak_mib)]


REFUSALS = [
    Refusal("a topology of 20 GiB", "topology show huge.yaml", says="limit"),
    Refusal("a topology without end", "topology show /dev/zero", says="limit"),
    Refusal("a million levels", "topology show deep.yaml", says="levels"),
    Refusal("aliases for 10^30 values", "topology show expanding.yaml", says="aliases"),
    Refusal("1.5 million values", "topology show values.yaml", says="limit"),
    Refusal("50,001 links", "topology show links.yaml", says="50000"),
    Refusal("50,001 members", "topology show members.yaml", says="50000"),
    Refusal("100,001 nodes", "topology show nodes.yaml", says="100000"),
    Refusal("50,001 links in NS", "topology show links.ns", says="50000"),
    Refusal("an NS script without end", "topology show endless.ns", says="5 s"),
    Refusal("50,001 links in a map", "topology show links.ltmap", says="50000"),
    Refusal("400,000 changes", "topology show events.yaml", says="200000"),
    Refusal("10^11 hits inline", "topology show pattern.yaml", says="hits"),
    Refusal("10^11 hits to create", "pattern create --every 1 --length 100000000000 -o new.pat", says="hits"),
    Refusal("a pattern of 20 GiB", "pattern show huge.pat", says="limit"),
    Refusal("a series of 20 GiB", "pattern import huge.csv -o new.pat", says="limit"),
    Refusal("an outline of aliases", "bench expanding.yaml --dry-run", says="aliases"),
    Refusal("a plan of aliases", "matrix expanding.yaml", says="aliases"),
]


@dataclass(frozen=True)
class Growth:
    """The command runs with a {size} of 1000, and then of 10000. The words describe the smaller input."""

    words: str
    command: str

    def rows(self) -> list[Row[Scaling]]:
        return [Row(f"{self.words}: time", "", lambda m: m.larger.time_s / m.smaller.time_s, below(15)),
                Row(f"{self.words}: memory", "", lambda m: m.larger.peak_mib / m.smaller.peak_mib, below(15))]


GROWTHS = [
    Growth("1000 links", "topology show chain-{size}.yaml"),
    Growth("1000 links, events, nodes", "topology show described-{size}.yaml"),
    Growth("1000 members", "topology show lan-{size}.yaml"),
    Growth("1000 links in NS", "topology show chain-{size}.ns"),
    Growth("1000 links in a map", "topology show map-{size}"),
    Growth("a million hits", "pattern create --exact 1% --seed 7 --length {size}00000 -o new.pat"),
    Growth("100,000 rows", "pattern import series-{size}.csv -o new.pat"),
    Growth("a trace of a million", "topology show trace-{size}.yaml"),
    Growth("a replay of 100 MB", "replay --in capture-{size}.pcap --out /dev/null --rate 1Gbit --delay 20ms --loss 1%"),
]

PIPED_REPLAY: list[Row[Scaling]] = [
    Row("100 MB", "MiB", lambda m: m.smaller.peak_mib),
    Row("10 GB", "MiB", lambda m: m.larger.peak_mib),
    Row("10 GB", "s", lambda m: m.larger.time_s),
    Row("memory for 10 GB over that for 100 MB", "", lambda m: m.larger.peak_mib / m.smaller.peak_mib, below(1.1)),
]


@dataclass(frozen=True)
class SoakCheck:
    """The words may name {peers}, the peers that were not killed, and {frames}, those that the kernel counted too."""

    words: str
    figure: Callable[[SoakAudit], int]
    most: int = 0


SOAK = [
    SoakCheck("frames that the accounts lack", lambda m: m.unaccounted_frames),
    SoakCheck("frames left in flight", lambda m: m.frames_in_flight),
    SoakCheck("frames by which {peers} peers counted otherwise", lambda m: m.peers_difference_frames),
    SoakCheck("frames by which the kernel counted otherwise, of {frames}", lambda m: m.kernel_difference_frames),
    SoakCheck("frames dropped for want of memory", lambda m: m.memory_drops),
    SoakCheck("mbufs lost", lambda m: m.mbufs_lost),
    SoakCheck("KiB of growth after the first quarter", lambda m: m.growth_kib, most=1024),
    SoakCheck("descriptors gained", lambda m: m.descriptors_gained),
]
