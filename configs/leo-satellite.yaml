# A low-orbit constellation that hands the terminal to another satellite every 15 seconds. Each handover stops the
# link for a moment and changes its delay and rate. The figures are illustrative, not measured.
version: 1
links:
  leo:
    between: [terminal, gateway]
    queue: 1500 packets
    loss: 0.2% burst 2
    forward:
      patterns:
        - &delay
          name: delay
          effect: delay
          driven: time
          start: link
          length: 45000
          end: wrap
          values: {1: 16ms, 15001: 24ms, 30001: 19ms}
        - <<: *delay
          name: rate
          effect: rate
          values: {1: 18Mbit, 14961: 0, 15001: 10Mbit, 29961: 0, 30001: 14Mbit, 44961: 0}
    reverse:
      patterns:
        - *delay
        - <<: *delay
          name: rate
          effect: rate
          values: {1: 180Mbit, 14961: 0, 15001: 90Mbit, 29961: 0, 30001: 140Mbit, 44961: 0}
