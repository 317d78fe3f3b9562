# Six nodes with IPv4 and IPv6. Routes take the fibre, since the backup costs more; they are static, so nothing
# gets through while the fibre is down.
#   linksmith run configs/routed.yaml -- linksmith exec client -- ping -c 40 server
ipv6: true
links:
  access: {between: [client, edge], rate: 100Mbit, delay: 2ms}
  fibre: {between: [edge, north], rate: 1Gbit, delay: 8ms}
  backup: {between: [edge, south], rate: 10Mbit, delay: 30ms, cost: 10}
  north-core: {between: [north, core], rate: 1Gbit, delay: 1ms}
  south-core: {between: [south, core], rate: 1Gbit, delay: 1ms}
  rack: {between: [core, server], rate: 1Gbit, delay: 50us}
events:
  - {at: 10s, link: fibre, set: {delay: 40ms}}
  - {at: 20s, link: fibre, state: down}
  - {at: 25s, link: fibre, state: up, set: {delay: 8ms}}
