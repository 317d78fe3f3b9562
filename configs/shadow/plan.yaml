# What office.yaml's functions are meant to do. It changes nothing, so every policy holds.
chains:
  outbound: [firewall, light, heavy, nat]
  web: [proxy, monitor]
duration: 3s
traffic: {scale: 2}
history:
  scanner: 9 failed connections
policies:
  telnet: {from: office, match: tcp dst port 23, path: [firewall], arrives: false}
  attacks:
    from: office
    after: 10 failed connections
    match: tcp dst port 80
    carries: GET /admin
    path: [firewall, light, heavy]
    arrives: false
  suspects: {from: office, after: 10 failed connections, path: outbound, arrives: true}
  names: {from: office, match: udp dst port 53, path: [firewall, light, nat], arrives: true}
  office: {from: office, path: [firewall, light, nat], arrives: true}
  games: {from: student, to: games, match: tcp dst port 80, path: web, arrives: false}
  pages: {from: campus, match: tcp dst port 80, path: [[proxy], web], arrives: true}
