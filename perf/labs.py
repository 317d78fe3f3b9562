"""Measures how fast labs start, what they cost, and one TCP connection across a lab and through dpdk-testpmd."""
import json
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from . import rows
from .measurements import LabsRound, LabStart
from .network import in_node, running
from .process import Process, kibibytes_in, output_of
from .table import Table, each_round, summarise
from .topologies import lan_of_50, torus_of_49
from .workspace import LINKSMITH, ROOT, Document, write_yaml

IPERF3_CLIENT = ("iperf3", "--json", "--time", "5", "--omit", "1", "--client")
IDLE_S = 2

RADIO_LINK = {"rate": "54Mbit", "delay": "20ms"}
STAR_LINKS = {f"l{n}": {"between": ["hub", f"n{n}"], "rate": "100Mbit", "delay": "1ms"} for n in range(999)}


def received_gbps(iperf3_report: str) -> float:
    return float(json.loads(iperf3_report)["end"]["sum_received"]["bits_per_second"] / 1e9)


def lab_gbps(idle_links: Document) -> float:
    topology = write_yaml("tcp.yaml", {"links": {**idle_links, "wan": {"between": ["n0", "n1"], "delay": "10ms"}},
                                       "nodes": {"n1": {"start": ["iperf3", "-s"], "ready": {"port": 5201}}}})
    client = in_node("n0", *IPERF3_CLIENT, "n1")
    return received_gbps(output_of([LINKSMITH, "run", "--seed", 1, topology, "--", *client], timeout_s=90))


def testpmd_gbps() -> float:
    is_root = os.geteuid() == 0
    # testpmd locks its rings in memory, which an ordinary user may do only for those of the default size.
    ring_frames = 4096 if is_root else 512
    with Process(["unshare", *([] if is_root else ["--map-root-user"]), "--net", "--pid", "--mount-proc",
                  "--kill-child", sys.executable, "-m", "perf.testpmd_lab", ring_frames, *IPERF3_CLIENT],
                 timeout_s=40, cwd=ROOT) as lab:
        return received_gbps(lab.wait().checked().output)


def available_kib() -> int:
    return kibibytes_in("/proc/meminfo", "MemAvailable")


def cpu_time_s(pid: int) -> float:
    """Of all the process's threads."""
    return sum(int(file.read_text().split()[0]) for file in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def start_lab(topology: Document) -> LabStart:
    path = write_yaml("lab.yaml", topology)
    # The kernel takes a while to free the namespaces of the lab before.
    time.sleep(3)
    available_before_kib = available_kib()
    began = time.monotonic()
    with running([path, "--seed", 1], timeout_s=90) as network:
        time_s = time.monotonic() - began
        network.execute("n0", "ping", "-c", 1, "n24")
        # The machine's figure includes the kernel's namespaces and interfaces.
        memory_kib = max(available_before_kib - available_kib(), network.resident_kib())
        cpu_before_s = cpu_time_s(network.pid)
        time.sleep(IDLE_S)
        idle_cpu_s = cpu_time_s(network.pid) - cpu_before_s
        network.finish()
    return LabStart(time_s, memory_kib / 1024, 100 * idle_cpu_s / IDLE_S)


def measure_round() -> LabsRound:
    return LabsRound(testpmd_gbps=testpmd_gbps(), lab_gbps=lab_gbps({}), crowded_lab_gbps=lab_gbps(STAR_LINKS),
                     lan=start_lab(lan_of_50(RADIO_LINK)), torus=start_lab(torus_of_49(RADIO_LINK)),
                     star=start_lab({"links": STAR_LINKS}))


def tables(rounds: int) -> Iterator[Table]:
    measured = [measure_round() for _ in each_round("labs", rounds)]
    yield Table(f"Labs; {rounds} rounds", rounds, summarise(rows.LABS, measured))
