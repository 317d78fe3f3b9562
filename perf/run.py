"""Times long delays, two workers, and the generator and the receiver beside dpdk-testpmd, and sizes a held frame."""
import json
import statistics
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from . import rows, testpmd
from .measurements import HeldFrame, RunRound
from .network import check_counters, running, total
from .ports import NullPorts, port_options
from .process import Command, Failure, attempt, output_of
from .table import Table, each_round, summarise
from .workspace import BUILD, LINKSMITH, Document, write_yaml

EMULATOR_OPTIONS = ("--cores", "0,1", "--seed", "1")
CAPTURED_PROBES = 1000


def write_inputs() -> None:
    create = [LINKSMITH, "pattern", "create"]
    output_of([*create, "--length", 100_000, "--exact", "0.1%", "--seed", 1, "--end", "wrap", "-o", "loss.pat"])
    output_of([*create, "--length", 100_000_000, "--every", 1, "-o", "dense.pat"])
    write_yaml("dense.yaml", {"links": {"link": {"between": ["a", "b"], "patterns": ["dense.pat"]}}})
    write_yaml("two.yaml", {"links": {
        f"l{n}": {"between": [f"a{n}", f"b{n}"], "rate": "40Gbit", "delay": "10ms", "patterns": ["loss.pat"],
                  "ports": {f"a{n}": f"net_null{n}", f"b{n}": f"net_null{n + 1}"}} for n in (0, 2)}})
    output_of([LINKSMITH, "load", "--send-only", "--count", CAPTURED_PROBES, "--port", "net_pcap0,tx_pcap=load.pcap"])


def emulator_mpps(arguments: Command, settling_s: float) -> float:
    """Of links that have a loss pattern and drop nothing else."""
    with running([*arguments, *EMULATOR_OPTIONS], timeout_s=180) as network:
        time.sleep(settling_s)
        rate = network.sent_mpps(seconds=3)
        check_counters(network.finish(), required=["pattern"])
    return rate


def delayed_mpps(delay: str, memory: str, settling_s: float = 0.5) -> float:
    return emulator_mpps([*port_options(NullPorts()), "--rate", "40Gbit", "--pattern", "loss.pat", "--delay", delay,
                          "--memory", memory], settling_s)


def mpps_by_workers() -> dict[int, float]:
    """The means of three turns each, since a host can change a CPU's speed by more than this ratio's margin."""
    turns: dict[int, list[float]] = {1: [], 2: []}
    for workers in (1, 2) * 3:
        turns[workers].append(emulator_mpps(["two.yaml", "--memory", "512MiB", "--workers", workers], settling_s=0.5))
    return {workers: statistics.mean(rates) for workers, rates in turns.items()}


def load(*arguments: str) -> Document:
    command = [LINKSMITH, "load", "--cores", "1", "--duration", "3s", "--json", *arguments]
    result: Document = json.loads(output_of(command))
    return result


def load_mpps(result: Document, side: str, is_as_asked: bool) -> float:
    if not is_as_asked:
        shown = {key: result[key] for key in ("warnings", "sent", "received")}
        raise Failure(f"linksmith load did not do what was asked: {json.dumps(shown)}")
    return float(result[side]["rate_pps"] / 1e6)


def generator_mpps() -> float:
    result = load("--send-only", "--port", "net_null0")
    return load_mpps(result, "sent", result["valid"])


def receiver_mpps(probes: str) -> float:
    result = load("--receive-only", "--same-machine", "--port", probes)
    received, latency = result["received"], result["latency_ns"]
    read_every_probe = received["unique"] == CAPTURED_PROBES and received["foreign"] == 0
    return load_mpps(result, "received", read_every_probe and latency is not None and latency["min"] > 0)


def generator_and_receiver_mpps() -> float:
    result = load("--port", "net_ring0")
    return load_mpps(result, "received", result["received"]["lost"] + result["received"]["duplicated"] == 0)


def measure_round() -> RunRound:
    """The two sides of a ratio are measured next to each other."""
    probes = f"net_pcap0,rx_pcap={Path('load.pcap').absolute()},infinite_rx=1"
    return RunRound(
        delay_100ms_mpps=delayed_mpps("100ms", memory="1GiB"),
        delay_1ms_mpps=delayed_mpps("1ms", memory="256MiB"),
        delay_1s_mpps=delayed_mpps("1s", memory="8GiB", settling_s=3),
        txonly_mpps=testpmd.mpps(["net_null0"], "txonly"),
        generator_mpps=generator_mpps(),
        rxonly_mpps=testpmd.mpps([probes], "rxonly"),
        receiver_mpps=receiver_mpps(probes),
        generator_and_receiver_mpps=generator_and_receiver_mpps(),
        one_worker_mpps=(by_workers := mpps_by_workers())[1],
        two_workers_mpps=by_workers[2],
        pattern_load_s=attempt([LINKSMITH, "topology", "show", "dense.yaml"]).checked().seconds,
        **json.loads(output_of([BUILD / "claims"])))


@dataclass(frozen=True)
class FullBudget:
    resident_bytes: int
    frames: int


def fill(budget: str) -> FullBudget:
    with running([*port_options(NullPorts()), "--delay", "60s", "--memory", budget, *EMULATOR_OPTIONS],
                 timeout_s=180) as network:
        time.sleep(8)
        resident_kib = network.resident_kib()
        result = network.finish()
    if not any(direction["dropped"]["memory"] for direction in result["directions"]):
        raise Failure(f"a memory budget of {budget} did not fill")
    return FullBudget(1024 * resident_kib, total(result, "in_flight"))


def bytes_per_frame(smaller_budget: str, larger_budget: str) -> float:
    smaller, larger = fill(smaller_budget), fill(larger_budget)
    return (larger.resident_bytes - smaller.resident_bytes) / (larger.frames - smaller.frames)


def tables(rounds: int) -> Iterator[Table]:
    output_of(["ninja", "-C", BUILD, "claims"], timeout_s=600)
    write_inputs()
    measured = [measure_round() for _ in each_round("run", rounds)]
    # From 4 GiB on, the share of the budget for large frames' mbufs no longer grows.
    held = HeldFrame(small_budget_bytes=bytes_per_frame("64MiB", "320MiB"),
                     large_budget_bytes=bytes_per_frame("4GiB", "5GiB"))
    yield Table(f"One core, both directions summed; {rounds} rounds", rounds,
                summarise(rows.RUN, measured) + summarise(rows.HELD_FRAME, [held]))
