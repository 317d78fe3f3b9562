"""What the pipeline part times: links with their keys, dpdk-testpmd, and `linksmith replay`.

A subject is only a description until `mpps` is called, which must be in a scratch folder.
"""
import contextlib
import dataclasses
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import testpmd
from .network import check_counters, running, total
from .ports import (MEMIF_SOCKET, NANOSECOND_PCAP, MemifPorts, NullPorts, OneWay, PcapPorts, Ports, pcap_header,
                    pcap_record, udp_frame)
from .process import Process, attempt
from .workspace import LINKSMITH, Document, write_yaml

REPLAYED_FRAMES = 3_000_000


@contextlib.contextmanager
def flooded(subject: Process, ports: Ports) -> Iterator[None]:
    """Memif ports receive nothing by themselves, so a testpmd on CPU 0 floods their other ends."""
    if not isinstance(ports, MemifPorts):
        yield
        return
    subject.wait_until(MEMIF_SOCKET.exists, "it made its memif socket")
    with testpmd.start(MemifPorts("client").devices(), "flowgen", name="peer", forwarding_cpu=0):
        yield
    # If it stayed, the next peer would start before its subject.
    MEMIF_SOCKET.unlink(missing_ok=True)


@dataclass(frozen=True)
class Testpmd:
    ports: Ports

    def mpps(self) -> float:
        devices = self.ports.devices()
        with testpmd.start(devices, "io") as process, flooded(process, self.ports):
            return testpmd.sample_and_stop(process, len(devices))


@dataclass(frozen=True)
class Emulator:
    """The ordinary `linksmith run`, with all its links between the same two ports.

    Each counter in `touches` must end above 0, and nothing else may be dropped.
    """

    ports: Ports
    links: dict[str, Document]
    touches: Sequence[str] = ()
    events: Sequence[Document] = ()
    options: Sequence[str] = ()
    binds: bool = False  # the link's rate is set just below what the worker receives, so that its queues are full

    def mpps(self) -> float:
        devices = self.ports.devices()
        links = {name: {**keys, "ports": dict(zip(keys["between"], devices))} for name, keys in self.links.items()}
        topology = write_yaml("net.yaml", {"links": links, "events": self.events})
        # A peer may be slower than the link.
        has_peer = isinstance(self.ports, MemifPorts)
        # The logs and recordings that `options` ask for are large, and may not replace earlier ones.
        with (tempfile.TemporaryDirectory() as outputs,
              running([topology, "--cores", "0,1", "--seed", 1, "--memory", "2GiB", *self.options], timeout_s=120,
                      cwd=Path(outputs)) as network,
              flooded(network.process, self.ports)):
            network.process.wait_until(lambda: total(network.stats(), "sent") != 0, "it sent a frame")
            time.sleep(0.5)
            for _ in range(5 if self.binds else 0):
                bits = network.mpps("received", seconds=0.5) * 1e6 / 2 * 8 * len(udp_frame())
                network.ctl("set", "link", "--rate", f"{0.9 * bits:.0f}bit")
                time.sleep(0.3)
            rate = network.sent_mpps(seconds=2)
            result = network.finish()
            if isinstance(self.ports, OneWay):
                del result["directions"][1]
            check_counters(result, self.touches, tolerated=["tx_full"] if has_peer else ["aqm"] * self.binds)
        return rate


@dataclass(frozen=True)
class Replay:
    """The whole time of `linksmith replay` on a capture of small frames, 100 ns apart."""

    options: Sequence[str] = ()

    def mpps(self) -> float:
        capture = Path("replayed.pcap")
        if not capture.exists():
            frame = udp_frame()
            records = (pcap_record(frame, seconds=1, fraction=100 * i) for i in range(REPLAYED_FRAMES))
            capture.write_bytes(pcap_header(NANOSECOND_PCAP) + b"".join(records))
        replay = attempt([LINKSMITH, "replay", "--in", capture, "--out", "/dev/null", "--seed", 1, *self.options])
        return REPLAYED_FRAMES / replay.checked().seconds / 1e6


Subject = Testpmd | Emulator | Replay

NULLS = NullPorts()
MEMIF = MemifPorts("server")
LOSS_PATTERN = {"length": 100000, "exact": "0.1%", "seed": 1, "end": "wrap"}
TIMED_RATE = {"effect": "rate", "driven": "time", "length": 200, "values": {1: "40Gbit", 101: "30Gbit"}, "end": "wrap"}
FAST_TRACE = "fast.trace"


def write_fast_trace() -> None:
    """A Mahimahi trace of 3000 deliveries each millisecond, which is 36 Gbit/s."""
    Path(FAST_TRACE).write_text("1\n" * 3000)


def link(ports: Ports, *touches: str, events: Sequence[Document] = (), options: Sequence[str] = (),
         **keys: Any) -> Emulator:
    """One link of 40 Gbit/s and 10 ms, unless `keys` say otherwise. A key of None is left out."""
    keys = {"between": ["a", "b"], "rate": "40Gbit", "delay": "10ms", **keys}
    return Emulator(ports, {"link": {key: value for key, value in keys.items() if value is not None}}, touches, events,
                    options)


def simplest(*touches: str, patterns: Sequence[Document] = (), ports: Ports = NULLS, **keys: Any) -> Emulator:
    """The simplest link, which has a rate, a delay and a loss pattern, with whatever more is given."""
    return link(ports, "pattern", *touches, patterns=[LOSS_PATTERN, *patterns], **keys)


def binding(ports: Ports, *touches: str, **keys: Any) -> Emulator:
    """A link whose rate is 90% of the frames that come. Only those that it sends count."""
    return dataclasses.replace(link(ports, "queue", *touches, **keys), binds=True)


def spread(ports: NullPorts | PcapPorts, queues: int, *touches: str, **keys: Any) -> Emulator:
    """One direction of the simplest link, with a worker for each queue."""
    return link(OneWay(ports, queues), "pattern", *touches, options=["--workers", str(queues)], queues=queues,
                forward={"rate": "200Gbit", "delay": "10ms", "patterns": [LOSS_PATTERN], **keys}, rate=None, delay=None)


def level_pattern(effect: str, values: dict[int, Any]) -> Document:
    """Repeats every 2000 packets. Each value holds from its position on."""
    return {"effect": effect, "values": values, "length": 2000, "end": "wrap"}


def subnet_ports(count: int) -> PcapPorts:
    """Frames for each of `subnet_rules(count)`, with no two in a row for the same rule."""
    return PcapPorts(f"subnets{count}", lambda: (udp_frame(destination=0x0A000001 + (i * 389 % count << 8))
                                                 for i in range(max(count, 960))))


def subnet_rules(count: int) -> list[Document]:
    return [{"name": f"r{i}", "match": f"net 10.{i // 256}.{i % 256}.0/24"} for i in range(count)]


def shaped_subnet_rules(count: int) -> list[Document]:
    """Each rule has its own rate, and a delay between 5 and 15 ms."""
    return [{**rule, "rate": "10Gbit", "delay": f"{5000 + 10000 * i // count}us"}
            for i, rule in enumerate(subnet_rules(count))]


def branches(count: int, rate: str, classes: Sequence[Document] = ()) -> list[Document]:
    """Like `shaped_subnet_rules(count)`, with maps for filters."""
    return [{**rule, "match": {"subnet": rule["match"].split()[1]}, "rate": rate, "flows": list(classes)}
            for rule in shaped_subnet_rules(count)]


THREE_CLASSES: list[Document] = [{"name": "voice", "match": {"dscp": "ef"}, "priority": 0},
                                 {"name": "video", "match": {"dscp": "af41"}, "weight": 3},
                                 {"name": "bulk", "weight": 1}]
CLASSES_15 = PcapPorts("classes15", lambda: (udp_frame(destination=0x0A000001 + (i * 389 % 15 << 8),
                                                       dscp=(46, 34, 0)[i * 7 // 15 % 3]) for i in range(990)))
FLOWS_1024 = PcapPorts("flows1024", lambda: (udp_frame(destination=0x0A000000 + i * 389 % 1024) for i in range(1024)))
SUBNETS_15 = subnet_ports(15)
SUBNETS_2000 = subnet_ports(2000)
CONNECTIONS = PcapPorts("connections",
                        lambda: (udp_frame(destination=0x0A000000 + i * 7919 % 100000) for i in range(100000)))
IMIX = PcapPorts("imix", lambda: map(udp_frame, (60, 566, 60, 60, 566, 60, 1514, 60, 566, 60, 566, 60) * 20))
VLANS = PcapPorts("vlans", lambda: (udp_frame(68, vlan=i * 387 % 1000 + 1) for i in range(1000)))

FLOOR = Testpmd(NULLS)
REALISTIC = simplest("loss", loss="0.1% burst 4", jitter="1ms", distribution="normal", aqm="pie", patterns=[TIMED_RATE])
REALISTIC_REPLAY = Replay(["--rate", "40Gbit", "--delay", "10ms", "--jitter", "1ms", "--loss", "0.1% burst 4",
                           "--aqm", "pie"])
EVERY_EFFECT = simplest(
    "loss", "duplicated", "corrupted", "reordered",
    burst="64KiB", cell="48 overhead 5", policer="40Gbit", queue=100000, aqm="pie", ecn=True, jitter="100us",
    distribution="normal", jitter_correlation="25%", loss="0.1% burst 4", duplicate="0.1%", corrupt="ber 1e-6",
    reorder="0.1% distance 3", slot="10us max 20us", flows=[{"match": "tcp port 22", "bypass": True}],
    patterns=[{"at": 3, "count": "tcp-data", "per_flow": True},
              {"effect": "duplicate", "every": 1000},
              {"effect": "bit-error", "every": 1000, "value": 400},
              {"effect": "reorder", "every": 1000, "value": 2},
              TIMED_RATE,
              {**TIMED_RATE, "effect": "delay", "values": {1: "10ms", 101: "11ms"}},
              {"effect": "trigger", "driven": "time", "every": 100, "set": {"reorder_timeout": "50ms"}}])
THOUSAND_LINKS = Emulator(VLANS, {
    f"l{i}": {"between": [f"a{i}", f"b{i}"], "vlan": i + 1, "rate": "10Gbit", "delay": f"{5000 + 10 * i}us"}
    for i in range(1000)})
