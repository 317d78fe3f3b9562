# An office behind a NAT. The laptop has slower legs than the other members.
#   linksmith run configs/lan.yaml -- linksmith exec laptop -- ping -c 3 server
lans:
  office:
    members:
      desktop:
      printer: {rate: 100Mbit}
      laptop: {delay: 2ms, up: {rate: 50Mbit}, down: {rate: 200Mbit}}
      gateway:
    rate: 1Gbit
    delay: 200us               # from member to member, so half on each leg
    subnet: 192.168.1.0/24
links:
  uplink: {between: [gateway, server], rate: 100Mbit, delay: 12ms, subnet: 198.51.100.0/24}
nodes:
  gateway:
    addresses: {office: 192.168.1.1}
    nat: uplink
