# dpdk-testpmd forwarding over memif, on CPU 1, with the tester on CPU 0: the least that a DPDK switch can cost.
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
  - sketch: sketches/tester.yaml
    with:
      from: "net_memif0,id=0,rsize=13,socket-abstract=no,socket={run}/memif"
      to: "net_memif1,id=1,rsize=13,socket-abstract=no,socket={run}/memif"
      size: "{size}"
      tests: "{tests}"
      trial: "{trial}"
      search_time: "{search_time}"
      flows: "{flows}"
setup:
  - start: [dpdk-testpmd, --no-pci, --no-huge, -m, 512, --no-shconf, --no-telemetry, "--lcores=0@1,1@1",
            "--vdev=net_memif0,role=server,id=0,socket-abstract=no,socket={run}/memif",
            "--vdev=net_memif1,role=server,id=1,socket-abstract=no,socket={run}/memif",
            --, --total-num-mbufs=8192, --forward-mode=io, --disable-link-check, --stats-period, 3600]
    name: switch
    env: {RUNTIME_DIRECTORY: "{run}"}
    ready: [test, -S, "{run}/memif"]
listeners:
  - {tool: process, name: switch, with: {service: switch}}
