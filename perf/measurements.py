"""What the parts measure. A field's name ends in its unit, unless it is a count or another record."""
from dataclasses import dataclass


@dataclass(frozen=True)
class Cost:
    """Of one whole command. The memory is the peak resident size of its largest process."""

    time_s: float
    peak_mib: float


@dataclass(frozen=True)
class Rates:
    """A row of the pipeline part: its subject, and what that is compared with."""

    subject_mpps: float
    beside_mpps: float


@dataclass(frozen=True)
class RunRound:
    delay_100ms_mpps: float
    delay_1ms_mpps: float
    delay_1s_mpps: float
    txonly_mpps: float
    generator_mpps: float
    rxonly_mpps: float
    receiver_mpps: float
    generator_and_receiver_mpps: float
    one_worker_mpps: float
    two_workers_mpps: float
    pattern_load_s: float
    handover_ns: float
    claims_ns: float


@dataclass(frozen=True)
class HeldFrame:
    """The resident memory that one more frame in flight takes."""

    small_budget_bytes: float  # includes the share of the budget that is reserved for large frames' mbufs
    large_budget_bytes: float


@dataclass(frozen=True)
class Timing:
    """A link's accuracy under one load."""

    early_frames: int
    rate_error_ppm: float
    undelayed_latency_us: float  # the median latency of the path with no delay
    delay_error_us: float  # the median latency, less the delay and `undelayed_latency_us`
    late_percent: float  # of the frames sent, those over 20 us late or lost
    empty_loop_lost_percent: float  # of an empty poll loop's time, that lost in gaps of over 10 us


@dataclass(frozen=True)
class TimingRound:
    top_mpps: float
    by_load_percent: dict[int, Timing]


@dataclass(frozen=True)
class LabStart:
    time_s: float
    memory_mib: float
    idle_cpu_percent: float


@dataclass(frozen=True)
class LabsRound:
    testpmd_gbps: float
    lab_gbps: float
    crowded_lab_gbps: float  # with 999 idle links beside the one that carries TCP
    lan: LabStart
    torus: LabStart
    star: LabStart


@dataclass(frozen=True)
class FlowFigures:
    share_percent: float
    delay_ms: float  # the median in the queue


@dataclass(frozen=True)
class QueueRound:
    linux: list[FlowFigures]
    linksmith: list[FlowFigures]


@dataclass(frozen=True)
class VerifyRound:
    torus_s: float
    lan_s: float
    checks_not_passed: int
    worst_latency_error_us: float
    worst_bandwidth_error_percent: float
    small_faults_found: int
    rare_losses_told_apart: int


@dataclass(frozen=True)
class Verdicts:
    passed: int
    failed: int
    inconclusive: int

    @property
    def runs(self) -> int:
        return self.passed + self.failed + self.inconclusive


@dataclass(frozen=True)
class VerifyRuns:
    idle_machine: Verdicts
    busy_machine: Verdicts
    doubled_loss: Verdicts


@dataclass(frozen=True)
class BenchAccuracy:
    zero_loss_error_percent: float
    partial_loss_error_percent: float
    worst_latency_error_us: float
    buffer_error_percent: float
    time_s: float


@dataclass(frozen=True)
class TopRates:
    """Through OVS-DPDK, both directions summed."""

    flowgen_mpps: float
    tester_mpps: float


@dataclass(frozen=True)
class MatrixRun:
    cost: Cost
    not_passed: int
    repeated: int


@dataclass(frozen=True)
class MatrixRound:
    pairs: MatrixRun
    iperf3: MatrixRun
    swarm: MatrixRun
    double_swarm: MatrixRun
    records: MatrixRun


@dataclass(frozen=True)
class Cloning:
    """One cloning experiment. The fields are the keys of `./dev perf clone --json`."""

    sent: int
    lost_in_production: int
    lost_in_shadow: int
    inconsistent: int
    pause_ms: float  # as the guests saw it
    longest_silence_ms: float
    received_in_shadow: int
    tcp_timeouts_in_shadow: int
    stopped_ms: float  # as the shadow measured it
    held_ms: float
    copies: int
    clone_s: float

    @property
    def is_intact(self) -> bool:
        return self.lost_in_production + self.lost_in_shadow + self.inconsistent == 0


@dataclass(frozen=True)
class Mirroring:
    plain_mpps: float
    mirrored_mpps: float

    @property
    def cost_percent(self) -> float:
        return 100 - 100 * self.mirrored_mpps / self.plain_mpps


@dataclass(frozen=True)
class ShadowRound:
    """Small machines have 256 MiB, and large ones 2 GiB."""

    two_small: Cloning
    two_large: Cloning
    eight_small: Cloning
    eight_large: Cloning
    small_frames: Mirroring
    large_frames: Mirroring
    eight_small_on_one_lan: Cloning


@dataclass(frozen=True)
class Scaling:
    """The same command on a smaller and a larger input."""

    smaller: Cost
    larger: Cost


@dataclass(frozen=True)
class SoakAudit:
    """What a soak left behind. Each should be 0, or for the growth nearly so."""

    unaccounted_frames: int
    frames_in_flight: int
    peers_difference_frames: int
    kernel_difference_frames: int
    memory_drops: int
    mbufs_lost: int
    growth_kib: int
    descriptors_gained: int
