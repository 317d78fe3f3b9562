# Every effect that can be on at once. Of the alternatives, it has a rate rather than a trace, and PIE.
links:
  link:
    between: [a, b]
    ports: {a: net_null0, b: net_null1}
    rate: 40Gbit
    burst: 64KiB
    cell: 48 overhead 5
    policer: 40Gbit
    queue: 100000
    aqm: pie
    ecn: true
    delay: 10ms
    jitter: 100us
    distribution: normal
    jitter_correlation: 25%
    loss: 0.1% burst 4
    duplicate: 0.1%
    corrupt: ber 1e-6
    reorder: 0.1% distance 3
    slot: 10us max 20us
    flows:
      - {match: tcp port 22, bypass: true}
    patterns:
      - {effect: loss, length: 100000, exact: 0.1%, end: wrap}
      - {effect: loss, at: 3, count: tcp-data, per_flow: true}
      - {effect: duplicate, every: 1000}
      - {effect: bit-error, every: 1000, value: 400}
      - {effect: reorder, every: 1000, value: 2}
      - {effect: delay, driven: time, length: 200, values: {1: 10ms, 101: 11ms}, end: wrap}
      - {effect: rate, driven: time, length: 200, values: {1: 40Gbit, 101: 30Gbit}, end: wrap}
      - {effect: trigger, driven: time, every: 100, set: {reorder_timeout: 50ms}}
