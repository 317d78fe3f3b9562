# shellcheck shell=bash
# Traffic that net_null cannot supply. net_pcap loads such a capture once and then repeats it without end.

# capture_of FRAMES: a jq expression gives {length, vlan} for each UDP frame; a vlan of 0 means no tag.
capture_of() {
  jq -nj '
    def hex(digits): [range(digits - 1; -1; -1) as $place | . / pow(16; $place) | floor % 16 |
      "0123456789ABCDEF"[.:. + 1]] | add;
    def little32: hex(8) | .[6:8] + .[4:6] + .[2:4] + .[0:2];
    "D4C3B2A1020004000000000000000000FFFF000001000000",
    ('"$1"' | (.length - if .vlan > 0 then 18 else 14 end) as $ip |
      "0000000000000000", (.length | little32 | ., .), "020000000002020000000001",
      (select(.vlan > 0) | "8100" + (.vlan | hex(4))),
      "08004500\($ip | hex(4))0000400040110000C6120001C6130001C0200009\($ip - 20 | hex(4))0000",
      "00" * ($ip - 28))' | basenc --base16 --decode
}

# Seven of 64 bytes, four of 570 and one of 1518 in every twelve, less the FCS.
imix_capture() {
  capture_of 'range(20) | {length: (60, 566, 60, 60, 566, 60, 1514, 60, 566, 60, 566, 60), vlan: 0}'
}

# One 64-byte frame and its tag for each of 1000 links, so no two frames in a row share a link.
tagged_capture() {
  capture_of 'range(1000) | {length: 68, vlan: (. * 387 % 1000 + 1)}'
}

# repeating NUMBER FILE prints a port.
repeating() {
  echo "net_pcap$1,rx_pcap=$2,infinite_rx=1"
}

# thousand_links PORT PORT prints a topology whose links have delays from 5 ms to 15 ms.
thousand_links() {
  jq -n --arg a "$1" --arg b "$2" '{links: ([range(1000) | {key: "l\(.)", value: {between: ["a\(.)", "b\(.)"],
    ports: {"a\(.)": $a, "b\(.)": $b}, vlan: (. + 1), rate: "10Gbit", delay: "\(5000 + 10 * .)us"}}] | from_entries)}'
}
