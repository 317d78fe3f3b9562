# Two cables: from the tester's interfaces a and b to a switch's sa and sb. Use it on a private agent.
setup:
  # The kernel's own neighbour messages would count as foreign frames.
  - [sysctl, -qe, net.ipv6.conf.default.disable_ipv6=1]
  - [ip, link, add, name, a, up, type, veth, peer, name, sa]
  - [ip, link, add, name, b, up, type, veth, peer, name, sb]
  - [ip, link, set, sa, up]
  - [ip, link, set, sb, up]
