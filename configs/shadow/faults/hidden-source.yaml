# A NAT on the proxy's way out hides the student from the monitor's rule. The page that gets through is then
# in the student's cache too.
base: ../plan.yaml
changes:
  proxy: nft insert rule ip proxy source masquerade
