"""The floor of the labs part: two namespaces whose veths dpdk-testpmd joins, with an iperf3 server in one.

Usage: python3 -m perf.testpmd_lab RING_FRAMES CLIENT...
It runs the client in the other namespace, with the server's address as its last word, and prints the client's output.
Run it as the first process of new network and PID namespaces, so that nothing outlives it.
"""
import os
import subprocess
import sys
import time
from collections.abc import Sequence

from . import testpmd
from .process import Command, Failure, Process, attempt, output_of

CLIENT_ADDRESS = "192.0.2.10"
SERVER_ADDRESS = "192.0.2.11"


def add_host(port: str, address: str) -> Command:
    """Makes a namespace at the other end of the veth `port`. Returns the words that run a command in it."""
    holder = subprocess.Popen(["unshare", "--net", "sleep", "60"])
    while os.readlink(f"/proc/{holder.pid}/ns/net") == os.readlink("/proc/self/ns/net"):
        time.sleep(0.05)
    inside: Command = ["nsenter", "--target", holder.pid, "--net"]
    output_of(["ip", "link", "add", port, "up", "type", "veth", "peer", "name", "eth0", "netns", holder.pid])
    output_of([*inside, "ip", "address", "add", f"{address}/24", "dev", "eth0"])
    output_of([*inside, "ip", "link", "set", "eth0", "up"])
    # With offloads, TCP does not get through testpmd.
    output_of([*inside, "ethtool", "-K", "eth0", "tx", "off", "tso", "off", "gso", "off", "gro", "off"])
    return inside


def run_client(ring_frames: int, client: Sequence[str]) -> str:
    in_client, in_server = add_host("port0", CLIENT_ADDRESS), add_host("port1", SERVER_ADDRESS)
    devices = [f"net_af_packet{n},iface=port{n},framecnt={ring_frames}" for n in (0, 1)]
    with (testpmd.start(devices, "io", mbufs=16384, stats_period_s=60) as forwarder,
          Process([*in_server, "iperf3", "--server"], timeout_s=60)):
        forwarder.wait_until(lambda: attempt([*in_client, "ping", "-c", 1, "-W", 1, SERVER_ADDRESS]).status == 0,
                             "a ping crossed it")
        return output_of([*in_client, *client, SERVER_ADDRESS])


if __name__ == "__main__":
    try:
        print(run_client(int(sys.argv[1]), sys.argv[2:]))
    except Failure as failure:
        sys.exit(str(failure))
