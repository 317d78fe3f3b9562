# Six network functions in virtual machines, with clients and two web servers. Build their guest with
# `./dev guest`, run this, and then try plan.yaml and the plans in faults/ on it.
#
#   staff, scanner -- firewall -- light ----------- nat ------+
#                                   +---- heavy ----+         +-- web, games
#   teacher, student -- proxy -- monitor ---------------------+
links:
  screened: {between: [firewall, light], delay: 200us}
  direct: {between: [light, nat], delay: 200us}
  suspected: {between: [light, heavy], delay: 200us, subnet: 10.2.0.0/24}
  inspected: {between: [heavy, nat], delay: 200us}
  watched: {between: [proxy, monitor], delay: 200us}
lans:
  office: {members: [firewall, staff, scanner], rate: 100Mbit, delay: 1ms, subnet: 192.168.1.0/24}
  campus: {members: [proxy, teacher, student], rate: 100Mbit, delay: 1ms, subnet: 192.168.2.0/24}
  internet: {members: [nat, monitor, web, games], rate: 100Mbit, delay: 5ms, subnet: 198.51.100.0/24}
nodes:
  firewall:
    vm:
      <<: &guest {kernel: ../../build/guest/vmlinuz, initrd: ../../build/guest/initramfs}
      files: [functions/firewall.nft]
    start: nft -f firewall.nft
    ready: nft list table ip firewall
  light:
    vm: {<<: *guest, files: [functions/light.nft]}
    start: [sh, -ec, "ip rule add fwmark 1 table 1; ip route add default via 10.2.0.3 table 1; nft -f light.nft"]
    ready: nft list table ip light
  heavy:
    addresses: {suspected: 10.2.0.3}
    vm: {<<: *guest, files: [functions/heavy.nft]}
    start: nft -f heavy.nft
    ready: nft list table ip heavy
  nat:
    vm: *guest
    nat: internet
  proxy:
    vm: {<<: *guest, files: [functions/proxy.nft, functions/serve]}
    # busybox's nc lets one connection wait for each l, and a busy clone would drop those beyond.
    start: [sh, -ec, "mkdir cache; nft -f proxy.nft; nc -$(printf 'l%.0s' $(seq 128)) -p 3128 -e ./serve"]
    ready: {port: 3128}
  monitor:
    vm: {<<: *guest, files: [functions/monitor.nft]}
    start: nft -f monitor.nft
    ready: nft list table ip sites

  web: {address: 198.51.100.80, start: busybox httpd -f -h www, ready: {port: 80}}
  games: {address: 198.51.100.66, start: busybox httpd -f -h www, ready: {port: 80}}
  staff: {start: [sh, browse, web]}
  # It stops one short of the light IPS's threshold.
  scanner:
    start: [sh, -c, "for port in $(seq 9); do busybox nc web $port; done; echo scanned; sh browse web"]
    ready: {output: scanned, timeout: 1min}
  teacher: {address: 192.168.2.10, start: [sh, browse, games, web], ready: {output: games, timeout: 1min}}
  student: {address: 192.168.2.11, start: [sh, browse, web, games]}
