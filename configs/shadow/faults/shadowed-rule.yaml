# A rule against low ports comes before the one that lets the office out, and so takes the web with it.
base: ../plan.yaml
changes:
  firewall: nft insert rule ip firewall outbound tcp dport 20-100 drop
