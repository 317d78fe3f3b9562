# The tester and dpdk-testpmd's flowgen take turns at top rate through one OVS-DPDK, in both directions.
sweep:
  size: [64, 1518]
  flows: [1, 1024]
tools: tools
agents:
  local: {private: true}
use: ../configs/bench/sketches/ovs-dpdk.yaml
tasks:
  - name: flowgen
    probers: [{tool: flowgen, with: {run: "{run}", size: "{size}", flows: "{flows}"}}]
  - name: tester
    probers:
      - tool: tester
        with:
          port: ["net_virtio_user0,path={run}/a,server=1,queue_size=1024", "net_virtio_user1,path={run}/b,server=1,queue_size=1024"]
          size: "{size}"
          flows: "{flows}"
          both: true
          tests: fixed
          trial: 3s
          cores: 0
