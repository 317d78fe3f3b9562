"""What a shadow costs production: the pause and the time of a clone, and a worker's rate while it mirrors."""
import shutil
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from . import rows
from .clone import clone_pairs
from .measurements import Cloning, Mirroring, ShadowRound
from .network import Network, running
from .ports import NullPorts
from .process import Failure, Process
from .table import Table, each_round, summarise
from .workspace import LINKSMITH, write_yaml

SAMPLE_S = 1.5
TURNS = 3


def clone_intact(count: int, memory: str, pps: int, machines_per_lan: int = 2) -> Cloning:
    cloning = clone_pairs([memory] * count, pps, machines_per_lan)
    if not cloning.is_intact:
        raise Failure(f"the clone of {count} x {memory} does not count: {cloning}")
    return cloning


def mpps_while_mirrored(network: Network) -> float:
    # The shadow only watches, since it is stopped long before it would clone.
    plan = write_yaml("watch.yaml", {"chain": ["function"], "cores": 0, "clone": {"after": "1h"}})
    shutil.rmtree("watched", ignore_errors=True)
    with Process([LINKSMITH, "shadow", plan, "--out", "watched"], timeout_s=60) as shadow:
        shadow.wait_until(lambda: "watching production" in shadow.errors(), "it watched production")
        return network.sent_mpps(SAMPLE_S)


def measure_mirroring(frame_bytes: int) -> Mirroring:
    """The function is a stopped machine on a net_null port, so every frame either enters it or leaves it."""
    qmp = Path("qmp").absolute()
    qmp.unlink(missing_ok=True)
    ends = ["a", "function"]
    topology = write_yaml("mirror.yaml", {
        "links": {"link": {"between": ends, "rate": "400Gbit", "delay": "10ms",
                           "ports": dict(zip(ends, NullPorts(frame_bytes).devices()))}},
        "nodes": {"function": {"vm": {"qmp": qmp.name}}}})
    plain, mirrored = [], []
    machine = ["qemu-system-x86_64", "-nodefaults", "-display", "none", "-S", "-qmp", f"unix:{qmp},server=on,wait=off",
               "-netdev", "hubport,id=port,hubid=0", "-device", "virtio-net-pci,netdev=port"]
    with Process(machine, timeout_s=120) as qemu:
        qemu.wait_until(qmp.exists, "it made its QMP socket")
        with running([topology, "--cores", "0,1", "--memory", "2GiB"], timeout_s=100) as network:
            for _ in range(TURNS):
                time.sleep(0.5)
                plain.append(network.sent_mpps(SAMPLE_S))
                mirrored.append(mpps_while_mirrored(network))
            network.finish()
    return Mirroring(statistics.mean(plain), statistics.mean(mirrored))


def measure_round() -> ShadowRound:
    # Eight emulated guests on a small machine cannot keep up 1000 packets a second.
    return ShadowRound(
        two_small=clone_intact(2, "256MiB", pps=1000),
        two_large=clone_intact(2, "2GiB", pps=1000),
        eight_small=clone_intact(8, "256MiB", pps=50),
        eight_large=clone_intact(8, "2GiB", pps=50),
        small_frames=measure_mirroring(64),
        large_frames=measure_mirroring(1514),
        eight_small_on_one_lan=clone_intact(8, "256MiB", pps=50, machines_per_lan=8))


def tables(rounds: int) -> Iterator[Table]:
    measured = [measure_round() for _ in each_round("shadow", rounds)]
    yield Table(f"Shadows; {rounds} rounds", rounds, summarise(rows.SHADOW, measured))
