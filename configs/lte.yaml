# A phone on LTE. The radio repairs most errors and keeps packets in order, so the damage shows as jitter.
# The figures are illustrative, not measured; to follow a measured drive, use `trace` instead of `rate`.
version: 1
links:
  lte:
    between: [phone, core]
    delay: 22ms
    jitter: 4ms
    distribution: paretonormal
    loss: 0.05% burst 3
    forward: {rate: 12Mbit, queue: 400ms, slot: 1ms max 8ms}    # it sends only when it is granted time
    reverse: {rate: 45Mbit, queue: 300ms, slot: 1ms}
