# The Linux bridge over veths. The kernel forwards a frame on the CPU that sent it, so the bridge and the tester share
# one, and the throughput is of the two together: it is marked as limited by the tester.
inputs:
  tests: throughput,latency,loss
  trial: 1s
  search_time: ""
  flows: 1
sweep:
  size: [64, 512, 1518]
agents:
  local: {private: true}
use:
  - sketches/veths.yaml
  - sketch: sketches/tester.yaml
    with:
      from: a
      to: b
      size: "{size}"
      tests: "{tests}"
      trial: "{trial}"
      search_time: "{search_time}"
      flows: "{flows}"
setup:
  - [ip, link, add, name, br0, up, type, bridge, mcast_snooping, 0]
  - [ip, link, set, sa, master, br0]
  - [ip, link, set, sb, master, br0]
listeners:
  - host
  - {tool: interface, with: {name: sb}}
