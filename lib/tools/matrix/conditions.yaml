# The first five are Manifold's. It gives no queues, so those are sized here as a well-kept link would have them.
default: {rate: 10Mbit, delay: 10ms, queue: 100}
slow: {rate: 1Mbit, delay: 50ms, queue: 50}
lossy: {rate: 1Mbit, delay: 100ms, loss: 5%, queue: 50}
messy: {rate: 1Mbit, delay: 100ms, jitter: 20ms, jitter_reorders: true, queue: 50}
far: {rate: 10Mbit, delay: 400ms, queue: 1000}
uplink: {rate: 10Mbit, delay: 10ms, queue: 100, egress: {loss: 10%}}
nat: {rate: 10Mbit, delay: 10ms, queue: 100, nat: true}
reorder: {rate: 10Mbit, delay: 10ms, queue: 100, reorder: 10% distance 5}
bloat: {rate: 2Mbit, delay: 10ms, queue: 1000}
