"""What a soak notes as it goes, and the check of the accounts, the mbufs and the memory at its end."""
from collections import Counter
from dataclasses import dataclass, field

from . import rows
from .measurements import SoakAudit
from .network import total
from .workspace import Document


@dataclass(frozen=True)
class Counts:
    """Frames."""

    sent: int
    received: int


@dataclass(frozen=True)
class PeerVisit:
    """The counts of a peer that was not killed, and those of its link over the same time."""

    peer: Counts
    link: Counts


@dataclass(frozen=True)
class Footprint:
    """The emulator's, after a round."""

    at_s: float
    resident_kib: int
    descriptors: int


@dataclass
class SoakLog:
    flaps: int = 0
    killed_peers: int = 0
    emulator_pauses: int = 0
    visits: list[PeerVisit] = field(default_factory=list)
    footprints: list[Footprint] = field(default_factory=list)
    kernel_counts: dict[str, Counts] = field(default_factory=dict)  # at the end, by the node

    def after_first_quarter(self) -> list[Footprint]:
        return [footprint for footprint in self.footprints if footprint.at_s >= self.footprints[-1].at_s / 4]


def counted_directions(result: Document) -> list[Document]:
    return [direction for direction in result["directions"] if direction["link"] == "counted"]


def drops_by_reason(result: Document) -> Counter[str]:
    return sum((Counter(direction["dropped"]) for direction in result["directions"]), Counter())


def unaccounted_frames(direction: Document) -> int:
    entered: int = direction["received"] + direction["duplicated"]
    accounted: int = direction["sent"] + sum(direction["dropped"].values()) + direction["in_flight"]
    return abs(entered - accounted)


def audit(log: SoakLog, result: Document) -> SoakAudit:
    warm = log.after_first_quarter()
    return SoakAudit(
        unaccounted_frames=sum(map(unaccounted_frames, result["directions"])),
        frames_in_flight=total(result, "in_flight"),
        peers_difference_frames=sum(
            abs(visit.peer.sent - visit.link.received) + abs(visit.link.sent - visit.peer.received)
            for visit in log.visits),
        kernel_difference_frames=sum(
            abs(log.kernel_counts[each["from"]].sent - each["received"])
            + abs(each["sent"] - log.kernel_counts[each["to"]].received) for each in counted_directions(result)),
        memory_drops=drops_by_reason(result)["memory"],
        mbufs_lost=result["memory"]["mbufs_lost"],
        growth_kib=max(footprint.resident_kib for footprint in warm) - warm[0].resident_kib,
        descriptors_gained=log.footprints[-1].descriptors - log.footprints[0].descriptors)


def report(log: SoakLog, result: Document) -> bool:
    """Prints what happened and each check. Returns whether all passed."""
    print(f"{int(result['duration_s'])} s, {total(result, 'received')} frames, "
          f"{result['change_count']} changes to directions, {log.flaps} flaps")
    print(f"{len(log.visits) + log.killed_peers} peers, all paused and {log.killed_peers} killed; "
          f"the emulator was paused {log.emulator_pauses} times")
    print("drops: " + ", ".join(f"{reason} {count}" for reason, count in sorted(drops_by_reason(result).items())))
    print(f"resident: {log.footprints[0].resident_kib} KiB at first, {log.after_first_quarter()[0].resident_kib} "
          f"after a quarter of the time, {log.footprints[-1].resident_kib} at the end")
    found = audit(log, result)
    counted_frames = sum(direction["received"] for direction in counted_directions(result))
    failed = [check for check in rows.SOAK if check.figure(found) > check.most]
    for check in rows.SOAK:
        verdict = f"FAILED: the most is {check.most}" if check in failed else "ok"
        print(f"{check.words.format(peers=len(log.visits), frames=counted_frames)}: {check.figure(found)}, {verdict}")
    return not failed
