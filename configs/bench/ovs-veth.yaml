# Open vSwitch's userspace datapath without DPDK, over veths, with the switch on CPU 1 and the tester on CPU 0.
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
  - sketches/ovs-database.yaml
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
  - run: [/usr/lib/openvswitch-switch/ovs-vswitchd, --version]
    version_of: Open vSwitch
  - start: [taskset, -c, 1, /usr/lib/openvswitch-switch/ovs-vswitchd, --pidfile, "-vconsole:warn"]
    name: switch
    env: &ovs {OVS_RUNDIR: "{run}"}
  - run: [ovs-vsctl, add-br, br0, --, set, bridge, br0, datapath_type=netdev, --, add-port, br0, sa, --, add-port, br0, sb]
    env: *ovs
listeners:
  - {tool: process, name: switch, with: {service: switch}}
  - {tool: ovs, with: {run_dir: "{run}"}}
