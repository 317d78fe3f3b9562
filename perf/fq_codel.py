"""FQ-CoDel beside Linux's own. The same flows cross a guest, and then a link; one of the two is the bottleneck."""
import contextlib
import statistics
import struct
from collections.abc import Iterator
from pathlib import Path

from . import rows
from .measurements import FlowFigures, QueueRound
from .network import in_node, running
from .process import Process
from .table import Table, each_round, summarise
from .workspace import BUILD, LINKSMITH, write_yaml

SECONDS = 40
WARM_UP_S = 8
# The burst is under two frames, so that tbf splits what the guest's GRO has merged.
QDISCS = ["tc qdisc add dev eth1 root handle 1: tbf rate 10mbit burst 3000 limit 100000",
          "tc qdisc add dev eth1 parent 1:1 fq_codel"]
# iperf3's options, by the server's port.
FLOWS = {5201: ["-C", "cubic"], 5202: ["-C", "reno"], 5203: ["-u", "-b", "3.6M", "-l", "1000"],
         5204: ["-u", "-b", "100K", "-l", "200"]}


def packets_in(capture: Path) -> Iterator[tuple[float, int, int, bytes]]:
    """Each IPv4 packet's time, length, destination port, and bytes that tell it from all others."""
    data = capture.read_bytes()
    start = 24
    while start < len(data):
        seconds, nanoseconds, size, length = struct.unpack_from("<IIII", data, start)
        frame = data[start + 16:start + 16 + size]
        start += 16 + size
        if frame[12:14] == b"\x08\x00" and length > 200:
            # TCP's sequence number and timestamp, or the time and count that iperf3 puts in a datagram.
            mark = frame[38:42] + frame[58:62] if frame[23] == 6 else frame[42:54]
            yield seconds + nanoseconds / 1e9, length, int.from_bytes(frame[36:38], "big"), frame[34:38] + mark


def figures_from(entered: Path, left: Path) -> list[FlowFigures]:
    """The shortest time through is taken as that of the path without a queue."""
    arrivals = {mark: time for time, _, _, mark in packets_in(entered)}
    passed = [(time, length, port, time - arrivals[mark]) for time, length, port, mark in packets_in(left)
              if mark in arrivals and port in FLOWS]
    least = min(delay for *_, delay in passed)
    steady = [packet for packet in passed if WARM_UP_S < packet[0] - passed[0][0] < SECONDS - 2]
    all_bytes = sum(length for _, length, _, _ in steady)
    return [FlowFigures(share_percent=100 * sum(length for _, length, to, _ in steady if to == port) / all_bytes,
                        delay_ms=1000 * (statistics.median(delay for _, _, to, delay in steady if to == port) - least))
            for port in FLOWS]


def measure(in_linux: bool) -> list[FlowFigures]:
    guest = {"kernel": f"{BUILD}/guest/vmlinuz", "initrd": f"{BUILD}/guest/initramfs", "memory": "256MiB"}
    topology = write_yaml("net.yaml", {
        "links": {"access": {"between": ["client", "router"], "delay": "10ms"},
                  "narrow": {"between": ["router", "server"], "forward": {} if in_linux else {"netem": QDISCS}}},
        "nodes": {"router": {"vm": guest},
                  "server": {"start": ["sh", "-c", "".join(f"iperf3 -s -p {port} & " for port in FLOWS) + "wait"],
                             "ready": {"port": max(FLOWS)}}}})
    entered, left = Path("entered.pcap"), Path("left.pcap")
    with running([topology, "--seed", 1], timeout_s=SECONDS + 200) as network, contextlib.ExitStack() as stack:
        for command in QDISCS if in_linux else []:
            network.execute("router", *f"/bin/{command}".split())  # and not busybox's tc
        commands: list[list[str | int | Path]] = [
            [LINKSMITH, "ctl", "capture", link, path, "--forward", "--duration", f"{SECONDS + 2}s"]
            for link, path in (("access", entered), ("narrow", left))]
        commands += [list(in_node("client", "iperf3", "-c", "server", "-p", port, "-t", SECONDS, *options))
                     for port, options in FLOWS.items()]
        for process in [stack.enter_context(Process(command, SECONDS + 60)) for command in commands]:
            process.wait().checked()
        network.finish()
    return figures_from(entered, left)


def tables(rounds: int) -> Iterator[Table]:
    measured = [QueueRound(linux=measure(True), linksmith=measure(False)) for _ in each_round("fq_codel", rounds)]
    yield Table(f"FQ-CoDel at 10 Mbit/s; {rounds} rounds", rounds, summarise(rows.FQ_CODEL, measured))
