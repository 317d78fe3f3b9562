"""Keeps one network under mixed traffic, live changes, flaps, pauses and a peer that comes and goes."""
import json
import os
import random
import re
import signal
import sys
import time
import urllib.request
from collections.abc import Callable
from pathlib import Path

from .network import Network, in_node, running
from .ports import MemifPorts, port_options
from .process import Failure, Process
from .soak_audit import Counts, Footprint, PeerVisit, SoakLog, report
from .workspace import LINKSMITH, ROOT, Document, write_yaml

RINGS = ("rsize=13",)
LINKS = ("fast", "wan", "counted", "office")
BURSTS = f"--pattern={ROOT}/patterns/bursts.pat"
HANDOVER = f"--pattern={ROOT}/patterns/handover-delay.pat"
CHANGES = (
    ["--delay=0"], ["--delay=40ms"], ["--rate=10Mbit"], ["--rate=500Mbit", "--burst=64kB"], ["--queue=20"],
    ["--queue=50ms"], ["--jitter=3ms", "--jitter-reorders"], ["--jitter=off"], ["--loss=2%"], ["--loss=off"],
    ["--duplicate=1%", "--corrupt=1%"], ["--reorder=5%"], ["--aqm=codel"], ["--aqm=pie", "--ecn"],
    ["--aqm=off", "--slot=off"], ["--slot=2ms"], ["--policer=40Mbit"], ["--policer=off", "--mtu=1400"],
    [BURSTS], [HANDOVER], ["--pattern=off"],
)
DROP_ALL_EGRESS = ("add table netdev t; "
                   "add chain netdev t c { type filter hook egress device eth0 priority 0; policy drop; }")


def topology() -> Document:
    """The peers cross `fast`. The kernel's counters in the nodes of `counted` are compared with that link's."""
    return {
        "seed": 7,
        "links": {
            "fast": {"between": ["west", "east"], "rate": "1Gbit", "delay": "10ms",
                     "ports": dict(zip(["west", "east"], MemifPorts("server", RINGS).devices()))},
            "wan": {"between": ["client", "router"], "rate": "50Mbit", "delay": "10ms", "queue": "bdp"},
            "counted": {"between": ["talker", "listener"], "rate": "20Mbit", "delay": "5ms", "duplicate": "1%"}},
        "lans": {"office": {"members": ["router", "server", "printer"], "rate": "100Mbit", "delay": "1ms"}},
        "nodes": {"server": {"start": ["iperf3", "-s"], "ready": {"port": 5201}}, "listener": {"gro": False}},
        "traffic": {
            "small": {"from": "talker", "to": "listener", "size": 20, "interval": "1ms"},
            "large": {"from": "listener", "to": "talker", "size": 4000, "interval": "10ms"},
            "steady": {"from": "printer", "to": "client", "protocol": "tcp", "size": 1000, "rate": "1Mbit"}}}


def pause(send_signal: Callable[[int], None], seconds: float) -> None:
    send_signal(signal.SIGSTOP)
    try:
        time.sleep(seconds)
    finally:
        send_signal(signal.SIGCONT)


class Soak:
    def __init__(self, network: Network) -> None:
        self.network = network
        self.random = random.Random(7)
        self.log = SoakLog()

    def apply_largest_setting(self) -> None:
        """Memory follows the largest setting so far.

        That setting comes first, and again and again, so that a leak adds to it and cannot hide in what it has freed.
        """
        for link in LINKS:
            self.network.ctl("set", link, "--rate=1Gbit", "--delay=100ms", "--queue=50ms", "--duplicate=1%", BURSTS)
            self.network.ctl("set", link, "--reorder=5%")
            # The random changes would otherwise leave these on, link by link, and so raise the peak for minutes.
            self.network.ctl("set", link, "--jitter=3ms", "--jitter-reorders", "--loss=2%", "--corrupt=1%")
        self.network.ctl("set", "wan", "--flow", "{match: icmp, delay: 20ms}")
        # Each new pattern builds the link's paths anew, beside the old ones.
        for link in LINKS * 2:
            self.network.ctl("set", link, HANDOVER)
        self.network.ctl("reload")

    def change_links_and_flap(self, flapped: str) -> None:
        for _ in range(8):
            self.network.ctl("set", self.random.choice(LINKS), *self.random.choice(CHANGES))
        self.network.ctl("set", "wan", "--flow", f"{{match: icmp, delay: {self.random.randrange(20)}ms}}")
        self.network.ctl("down", flapped)
        time.sleep(0.2)
        self.network.ctl("up", flapped)
        self.log.flaps += 1

    def settled_counts(self) -> Counts:
        """Of the direction that the peers send into, once it is empty."""
        for _ in range(100):
            direction = next(each for each in self.network.stats()["directions"] if each["from"] == "west")
            if direction["in_flight"] == 0:
                return Counts(sent=direction["sent"], received=direction["received"])
            time.sleep(0.1)
        raise Failure("the peer's link did not empty")

    def host_peer(self, *, kill_peer: bool, pause_emulator: bool) -> None:
        before = self.settled_counts()
        with Process([LINKSMITH, "load", "--cores", 0, "--json", "--size", "imix", "--rate", "100000pps",
                      "--duration", "6s", *port_options(MemifPorts("client", RINGS))], timeout_s=60) as peer:
            time.sleep(1.5)
            self.change_links_and_flap("fast")
            pause(peer.signal_group, 0.5)
            if kill_peer:
                peer.signal_group(signal.SIGKILL)
                # One that had already failed by itself must not count as killed.
                if (outcome := peer.wait()).status != -signal.SIGKILL:
                    outcome.checked()
                self.log.killed_peers += 1
                return
            if pause_emulator:
                pid = self.network.pid
                pause(lambda number: os.kill(pid, number), 0.3)
                self.log.emulator_pauses += 1
            result = json.loads(peer.wait().checked().output)
        after = self.settled_counts()
        # The peer counts a corrupted frame as foreign.
        self.log.visits.append(PeerVisit(
            peer=Counts(sent=result["sent"]["frames"],
                        received=result["received"]["frames"] + result["received"]["foreign"]),
            link=Counts(sent=after.sent - before.sent, received=after.received - before.received)))

    def fetch_metrics(self) -> None:
        address = re.search(r"http://\S*/metrics", self.network.process.errors())
        if address is None:
            raise Failure("the network did not say where its metrics are")
        without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with without_proxy.open(address[0], timeout=30) as response:
                response.read()
        except OSError as error:
            raise Failure(f"no metrics came: {error}") from error

    def open_descriptors(self) -> int:
        """The fewest of several looks, since the emulator closes a client's connection a little after that has gone."""
        counts = []
        for _ in range(5):
            counts.append(len(os.listdir(f"/proc/{self.network.pid}/fd")))
            time.sleep(0.02)
        return min(counts)

    def run_round(self, number: int) -> None:
        # The transfer and the pings may fail, as their links go down.
        with (Process(in_node("client", "timeout", 8, "iperf3", "-c", "server", "-t", 5, "--connect-timeout", 2000),
                      timeout_s=60) as transfer,
              Process(in_node("printer", "ping", "-q", "-i", "0.01", "-w", 5, "client"), timeout_s=60) as pings):
            self.host_peer(pause_emulator=number % 3 == 1, kill_peer=number % 3 == 2)
            self.change_links_and_flap(("wan", "counted", "office")[number % 3])
            self.network.ctl("capture", "wan", Path("wan.pcap").absolute(), "--duration", "200ms")
            self.fetch_metrics()
            transfer.wait()
            pings.wait()
        self.network.ctl("rewind")
        if number % 4 == 3:
            self.network.ctl("reload")
        if number % 8 == 7:
            self.apply_largest_setting()

    def run_for(self, length_s: int) -> None:
        self.apply_largest_setting()
        began = time.monotonic()
        number = 0
        while time.monotonic() - began < length_s:
            self.run_round(number)
            footprint = Footprint(at_s=time.monotonic() - began, descriptors=self.open_descriptors(),
                                  resident_kib=self.network.resident_kib())
            self.log.footprints.append(footprint)
            if number % 12 == 0:
                print(f"soak: {int(footprint.at_s)} s of {length_s}, {footprint.resident_kib} KiB", file=sys.stderr)
            number += 1

    def drain(self) -> None:
        """With its sources cut off in the nodes, the counted link empties, and the kernel's counters stand still."""
        counted_nodes = ("talker", "listener")
        for node in counted_nodes:
            self.network.execute(node, "nft", DROP_ALL_EGRESS)
        for link in LINKS:
            self.network.ctl("down", link)
        time.sleep(5)
        for node in counted_nodes:
            (interface,) = json.loads(self.network.execute(node, "ip", "-json", "-stats", "link", "show", "eth0"))
            self.log.kernel_counts[node] = Counts(sent=interface["stats64"]["tx"]["packets"],
                                                  received=interface["stats64"]["rx"]["packets"])


def main(length_s: int) -> int:
    """`./dev soak`."""
    with running([write_yaml("soak.yaml", topology()), "--cores", 1, "--probe", "--metrics", 0],
                 timeout_s=length_s + 180) as network:
        # The worker spins on CPU 1.
        os.sched_setaffinity(0, {0})
        soak = Soak(network)
        soak.run_for(length_s)
        soak.drain()
        result = network.finish()
    return 0 if report(soak.log, result) else 1
