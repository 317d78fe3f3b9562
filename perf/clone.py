"""ShadeNF's experiment: pairs of machines exchange numbered packets, and are cloned meanwhile."""
import dataclasses
import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .measurements import Cloning
from .network import running
from .process import Failure, output_of
from .table import print_json, progress
from .workspace import BUILD, LINKSMITH, Document, write_yaml

TIMEOUT_S = 600


@dataclass(frozen=True)
class GuestReport:
    """What perf/numbered.cc has seen in one guest. The fields are among its JSON keys."""

    sent: int
    received: int
    lost: int
    inconsistent: int
    tcp_timeouts: int
    stopped_ms: float
    silence_ms: float
    longest_silence_ms: float
    last_heard_ms: float

    @classmethod
    def parse(cls, text: str) -> "GuestReport":
        report = json.loads(text)
        return cls(**{field.name: report[field.name] for field in dataclasses.fields(cls)})


def topology_of(memories: Sequence[str], pps: int, machines_per_lan: int) -> Document:
    """Machine m0 talks to m1, m2 to m3, and so on. Each LAN's last member broadcasts the host's time."""
    lans, nodes = {}, {}
    for number, memory in enumerate(memories):
        lan, place = divmod(number, machines_per_lan)
        # A LAN's members have addresses from .2 on.
        peer_address = f"10.0.{lan}.{2 + (place ^ 1)}"
        nodes[f"m{number}"] = {
            "vm": {"kernel": f"{BUILD}/guest/vmlinuz", "initrd": f"{BUILD}/guest/initramfs", "memory": memory},
            "start": ["numbered", peer_address, str(pps)]}
    for lan in range(len(memories) // machines_per_lan):
        machines = [f"m{lan * machines_per_lan + place}" for place in range(machines_per_lan)]
        lans[f"lan{lan}"] = {"members": [*machines, f"clock{lan}"], "delay": "2ms", "subnet": f"10.0.{lan}.0/24"}
        nodes[f"clock{lan}"] = {"start": [f"{BUILD}/numbered", "--clock", f"10.0.{lan}.255"]}
    return {"lans": lans, "nodes": nodes}


def cloning_of(shadow: Document, production: Sequence[GuestReport]) -> Cloning:
    functions = shadow["functions"]
    clones = [GuestReport.parse(function["inspection"]["output"]) for function in functions]
    guests = [*production, *clones]
    if any(guest.received == 0 or guest.last_heard_ms > 1000 for guest in guests):
        raise Failure("a guest has stopped hearing its peer")
    return Cloning(
        sent=sum(guest.sent for guest in production),
        lost_in_production=sum(guest.lost for guest in production),
        lost_in_shadow=sum(guest.lost for guest in clones),
        inconsistent=sum(guest.inconsistent for guest in guests),
        pause_ms=round(max(guest.stopped_ms + guest.silence_ms for guest in production), 1),
        longest_silence_ms=round(max(guest.longest_silence_ms for guest in production), 1),
        received_in_shadow=sum(guest.received for guest in clones),
        tcp_timeouts_in_shadow=sum(guest.tcp_timeouts for guest in clones),
        stopped_ms=round(1000 * max(function["paused_s"] for function in functions), 1),
        held_ms=round(1000 * max(function["held_s"] for function in functions), 1),
        copies=shadow["clone"]["copies"],
        clone_s=shadow["clone"]["duration_s"])


def clone_pairs(memories: Sequence[str], pps: int, machines_per_lan: int = 2) -> Cloning:
    """Starts a machine with each size of memory, and clones them all once."""
    topology = topology_of(memories, pps, machines_per_lan)
    chains = {name: lan["members"][:-1] for name, lan in topology["lans"].items()}
    machines = [machine for chain in chains.values() for machine in chain]
    # The guests need a while before the clone to compare their clocks with the host's.
    plan = write_yaml("plan.yaml", {"chains": chains, "clone": {"after": "3s"}, "traffic": "mirrored", "duration": "2s",
                                    "patience": "500ms", "inspect": dict.fromkeys(machines, "numbered")})
    shutil.rmtree("out", ignore_errors=True)
    with running([write_yaml("pairs.yaml", topology)], TIMEOUT_S) as network:
        output_of([LINKSMITH, "shadow", plan, "--out", "out"], TIMEOUT_S)
        production = [GuestReport.parse(network.execute(machine, "numbered")) for machine in machines]
        network.finish()
        cloning = cloning_of(json.loads(Path("out/results.json").read_text()), production)
        if not cloning.is_intact:
            progress(f"packets were lost or inconsistent. The lab said: {network.process.errors()}")
    return cloning


def main(as_json: bool) -> int:
    """`./dev perf clone`: two machines of different sizes, once."""
    cloning = clone_pairs(["256MiB", "192MiB"], pps=1000)
    if as_json:
        print_json(**dataclasses.asdict(cloning))
    else:
        for key, value in dataclasses.asdict(cloning).items():
            print(f"{key}: {value}")
    return 0 if cloning.is_intact else 1
