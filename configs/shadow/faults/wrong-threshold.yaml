# The light IPS waits for a hundred refusals, and not for ten.
base: ../plan.yaml
changes:
  light: {files: [wrong-threshold.nft], run: nft -f wrong-threshold.nft}
