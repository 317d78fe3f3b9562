"""Writes the files that the commands of the limits part read."""
from collections.abc import Iterator
from pathlib import Path

from .ports import MICROSECOND_PCAP, pcap_header, pcap_record


def lines(count: int, template: str) -> str:
    """The template may name {n}, the line's number from 1, {next}, and {high} and {low}, the two bytes of n."""
    return "".join(template.format(n=n, next=n + 1, high=n // 256, low=n % 256) + "\n" for n in range(1, count + 1))


def one_link(keys: str) -> str:
    return f"links: {{wan: {{between: [a, b], {keys}}}}}\n"


def chain(links: int) -> str:
    return "links:\n" + lines(links, "  l{n}: {{between: [n{n}, n{next}], rate: 10Mbit, delay: 1ms}}")


def described_chain(links: int) -> str:
    """With a subnet and an event for each link, and an address for each node."""
    return ("links:\n" + lines(links, "  l{n}: {{between: [n{n}, n{next}], subnet: 10.{high}.{low}.0/24}}")
            + "nodes:\n" + lines(links, "  n{n}: {{addresses: {{l{n}: 10.{high}.{low}.9}}}}")
            + "events:\n" + lines(links, "  - {{at: {n}ms, link: l{n}, state: down}}"))


def lan(members: int) -> str:
    return "lans:\n  lan:\n    delay: 1ms\n    members:\n" + lines(members, "      - n{n}")


def ns_chain(links: int) -> str:
    return """\
set ns [new Simulator]
source tb_compat.tcl
set n(0) [$ns node]
for {set i 1} {$i <= COUNT} {incr i} {
  set n($i) [$ns node]
  set l($i) [$ns duplex-link $n([expr {$i - 1}]) $n($i) 10Mb 2ms DropTail]
}
$ns run
""".replace("COUNT", str(links))


def link_map(links: int) -> str:
    return (lines(links, "l n{n} n{next} 1000000 0.0010 0.000000 l{n}")
            + lines(links, "l n{next} n{n} 1000000 0.0010 0.000000 l{n}"))


def nested_aliases(levels: int) -> str:
    """Each level names the one before ten times."""
    nested = "".join(f"  , &a{level + 1} [{', '.join([f'*a{level}'] * 10)}]\n" for level in range(levels))
    return f"links: {{wan: {{between: [a, b]}}}}\neal: [&a0 [x]\n{nested}  ]\n"


def capture(megabytes: int) -> Iterator[bytes]:
    """A pcap file in pieces. Its frames are 8 us apart, and each takes 1000 bytes with its record's header."""
    frame = (b"\x02" * 12 + b"\x88\xb5").ljust(984, b"\0")
    yield pcap_header(MICROSECOND_PCAP)
    # Pieces of 50 kB fit in a pipe, so the next is built while the reader works.
    for first in range(1, 1000 * megabytes + 1, 50):
        yield b"".join([pcap_record(frame, *divmod(8 * n, 1_000_000)) for n in range(first, first + 50)])


def write_files(texts: dict[str, str]) -> None:
    for name, text in texts.items():
        Path(name).write_text(text)


def write_past_limits() -> None:
    """A refusal names the file, so no name here may contain the word that `rows.REFUSALS` expects of it."""
    for name in ("huge.yaml", "huge.pat", "huge.csv"):
        with open(name, "wb") as sparse:
            sparse.truncate(20 << 30)
    write_files({
        "deep.yaml": "[" * 1_000_000,
        "expanding.yaml": nested_aliases(30),
        "values.yaml": "eal: [\n" + lines(1_500_000, "{n},") + "]\n",
        "links.yaml": chain(50_001),
        "members.yaml": lan(50_001),
        "nodes.yaml": one_link("") + "nodes:\n" + lines(100_001, "  n{n}: {{alone: true}}"),
        "links.ns": ns_chain(50_001),
        "endless.ns": "while 1 {}\n",
        "links.ltmap": link_map(50_001),
        "pattern.yaml": one_link("patterns: {every: 1, length: 100000000000}"),
        "events.yaml": lan(10_000) + "events:\n" + lines(20, "  - {{at: {n}s, link: lan, state: down}}"),
    })


def write_of_size(size: int) -> None:
    """The inputs of `rows.GROWTHS`."""
    write_files({
        f"chain-{size}.yaml": chain(size),
        f"described-{size}.yaml": described_chain(size),
        f"lan-{size}.yaml": lan(size),
        f"chain-{size}.ns": ns_chain(size),
        f"map-{size}": link_map(size),
        f"series-{size}.csv": "time (ms),rate (kbit/s)\n" + lines(100 * size, "{n},{next}"),
        f"trace-{size}.yaml": one_link(f"trace: trace-{size}"),
    })
    with open(f"trace-{size}", "w") as trace:
        trace.writelines(f"{ms}\n" for ms in range(1, 1000 * size + 1))
    with open(f"capture-{size}.pcap", "wb") as pcap:
        pcap.writelines(capture(megabytes=size // 10))
