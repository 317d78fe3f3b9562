# The firewall's rule against telnet is gone. Nobody uses telnet just now, so it takes a synthetic flow to show.
base: ../plan.yaml
changes:
  firewall: [nft, "flush chain ip firewall outbound; add rule ip firewall outbound accept"]
