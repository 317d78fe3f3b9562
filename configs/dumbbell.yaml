# Two senders and two receivers share one bottleneck. In two terminals:
#   linksmith run configs/dumbbell.yaml
#   linksmith exec near -- iperf3 -c sink1 & linksmith exec far -- iperf3 -c sink2
links:
  near-access: {between: [near, left], rate: 1Gbit, delay: 1ms}
  far-access: {between: [far, left], rate: 1Gbit, delay: 20ms}
  bottleneck: {between: [left, right], rate: 50Mbit, delay: 10ms, queue: bdp}
  sink1-access: {between: [right, sink1], rate: 1Gbit}
  sink2-access: {between: [right, sink2], rate: 1Gbit}
nodes:
  sink1: &server {start: [iperf3, -s], ready: {port: 5201}}
  sink2: *server
