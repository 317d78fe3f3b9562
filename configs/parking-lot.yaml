# One long path crosses three bottlenecks, and steady cross traffic takes a quarter of each.
#   linksmith run configs/parking-lot.yaml -- linksmith exec source -- ping -c 3 sink
links:
  entry: {between: [source, r1], rate: 1Gbit}
  hop1: &hop {between: [r1, r2], rate: 20Mbit, delay: 5ms, queue: 50ms}
  hop2: {<<: *hop, between: [r2, r3]}
  hop3: {<<: *hop, between: [r3, r4]}
  exit: {between: [r4, sink], rate: 1Gbit}
  side1: {between: [cross1, r1], rate: 1Gbit}
  side2: {between: [cross2, r2], rate: 1Gbit}
  side3: {between: [cross3, r3], rate: 1Gbit}
  side4: {between: [cross4, r4], rate: 1Gbit}
traffic:
  first: {from: cross1, to: cross2, rate: 5Mbit, size: 1400}
  second: {from: cross2, to: cross3, rate: 5Mbit, size: 1400}
  third: {from: cross3, to: cross4, rate: 5Mbit, size: 1400}
