# A shared WAN box: 15 branch offices behind one trunk, each with three classes of traffic.
#   linksmith run configs/box/branches.yaml
#   linksmith ctl set wan/paris --delay 40ms --loss 1%
#   linksmith top 'wan/*/voice'
version: 1
links:
  wan:
    between: [hq, branches]
    ports: {hq: eth1, branches: eth2}
    rate: 100Mbit                       # the trunk, which bounds the sum of all branches
    queue: 50ms                         # at each queue's own rate
    flows:
      - name: paris
        match: {subnet: 10.1.0.0/16}
        rate: 20Mbit
        delay: 5ms
        flows: &classes
          - {name: voice, match: {dscp: ef}, priority: 0}
          - {name: backup, match: {protocol: tcp, port: 873}, weight: 0.25}
          - {name: office, aqm: fq_codel}
      - {name: london, match: {subnet: 10.2.0.0/16}, rate: 20Mbit, delay: 6ms, flows: *classes}
      - {name: berlin, match: {subnet: 10.3.0.0/16}, rate: 20Mbit, delay: 9ms, flows: *classes}
      - {name: madrid, match: {subnet: 10.4.0.0/16}, rate: 10Mbit, delay: 14ms, flows: *classes}
      - {name: rome, match: {subnet: 10.5.0.0/16}, rate: 10Mbit, delay: 15ms, flows: *classes}
      - {name: warsaw, match: {subnet: 10.6.0.0/16}, rate: 10Mbit, delay: 16ms, flows: *classes}
      - {name: lisbon, match: {subnet: 10.7.0.0/16}, rate: 10Mbit, delay: 19ms, flows: *classes}
      - {name: dublin, match: {subnet: 10.8.0.0/16}, rate: 10Mbit, delay: 11ms, flows: *classes}
      - {name: oslo, match: {subnet: 10.9.0.0/16}, rate: 10Mbit, delay: 17ms, flows: *classes}
      - {name: vienna, match: {subnet: 10.10.0.0/16}, rate: 10Mbit, delay: 12ms, flows: *classes}
      - {name: athens, match: {subnet: 10.11.0.0/16}, rate: 5Mbit, delay: 26ms, flows: *classes}
      - {name: cairo, match: {subnet: 10.12.0.0/16}, rate: 5Mbit, delay: 38ms, flows: *classes}
      - {name: boston, match: {subnet: 10.13.0.0/16}, rate: 20Mbit, delay: 42ms, flows: *classes}
      - {name: mumbai, match: {subnet: 10.14.0.0/16}, rate: 5Mbit, delay: 62ms, flows: *classes}
      - {name: sydney, match: {subnet: 10.15.0.0/16}, rate: 5Mbit, delay: 140ms, flows: *classes}
