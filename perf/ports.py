"""DPDK's virtual devices, and the captures that net_pcap repeats."""
import struct
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

MICROSECOND_PCAP = 0xA1B2C3D4
NANOSECOND_PCAP = 0xA1B23C4D


def pcap_header(magic: int) -> bytes:
    """Version 2.4, for Ethernet frames of up to 65535 bytes."""
    return struct.pack("<IHH4I", magic, 2, 4, 0, 0, 65535, 1)


def pcap_record(frame: bytes, seconds: int = 0, fraction: int = 0) -> bytes:
    return struct.pack("<4I", seconds, fraction, len(frame), len(frame)) + frame


def udp_frame(length: int = 60, destination: int = 0xC6130001, vlan: int = 0, dscp: int = 0) -> bytes:
    """From 198.18.0.1 to the discard port. `length` excludes the FCS."""
    link = bytes.fromhex("020000000002020000000001") + (struct.pack("!HH", 0x8100, vlan) if vlan else b"") + b"\x08\x00"
    size = length - len(link)
    ip = struct.pack("!BBHHHBBHII", 0x45, dscp << 2, size, 0, 0x4000, 64, 17, 0, 0xC6120001, destination)
    return (link + ip + struct.pack("!HHHH", 49184, 9, size - 20, 0)).ljust(length, b"\0")


@dataclass(frozen=True)
class NullPorts:
    """Two ports that always have a frame of `size` bytes to receive."""

    size: int = 64

    def devices(self) -> list[str]:
        return [f"net_null{number},size={self.size}" for number in (0, 1)]


@dataclass(frozen=True)
class PcapPorts:
    """Two ports that each repeat the same frames from memory. The capture is written when it is first needed."""

    name: str
    frames: Callable[[], Iterable[bytes]]

    def devices(self) -> list[str]:
        path = Path(f"{self.name}.pcap").absolute()
        if not path.exists():
            path.write_bytes(pcap_header(MICROSECOND_PCAP) + b"".join(map(pcap_record, self.frames())))
        return [f"net_pcap{number},rx_pcap={path},infinite_rx=1" for number in (0, 1)]


@dataclass(frozen=True)
class OneWay:
    """The first of `ports`, with frames on each of its queues, and a second port that receives nothing."""

    ports: NullPorts | PcapPorts
    queues: int

    def devices(self) -> list[str]:
        first = self.ports.devices()[0]
        # net_pcap has a queue for each capture.
        captures = [word for word in first.split(",") if word.startswith("rx_pcap=")]
        return [",".join([first, *captures * (self.queues - 1)]), "net_null1,no-rx=1"]


MEMIF_SOCKET = Path("memif")


@dataclass(frozen=True)
class MemifPorts:
    """One end of two shared-memory cables. `options` are more of net_memif's, such as "rsize=14"."""

    role: str
    options: tuple[str, ...] = ()

    def devices(self) -> list[str]:
        shared = [f"role={self.role}", "socket-abstract=no", f"socket={MEMIF_SOCKET.absolute()}", *self.options]
        return [",".join([f"net_memif{number}", f"id={number}", *shared]) for number in (0, 1)]


Ports = NullPorts | PcapPorts | OneWay | MemifPorts


def port_options(ports: Ports) -> list[str]:
    return [f"--port={device}" for device in ports.devices()]
