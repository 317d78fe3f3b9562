# A scalable sender and a classic one share a DualPI2 bottleneck. In two terminals:
#   linksmith run configs/l4s-dumbbell.yaml
#   linksmith exec scalable -- iperf3 -c sink1 -C dctcp & linksmith exec classic -- iperf3 -c sink2 -C cubic
# DCTCP needs the module tcp_dctcp. It sends ECT(0), so its access link changes that to L4S's ECT(1).
# With a sender that sets ECT(1) itself, such as TCP Prague, remove that rule.
links:
  scalable-access:
    between: [scalable, left]
    rate: 1Gbit
    delay: 1ms
    flows: [{name: to-l4s, match: {ecn: ect0}, rewrite: ecn ect1}]
  classic-access: {between: [classic, left], rate: 1Gbit, delay: 1ms}
  bottleneck: {between: [left, right], rate: 50Mbit, delay: 10ms, aqm: dualpi2}
  sink1-access: {between: [right, sink1], rate: 1Gbit}
  sink2-access: {between: [right, sink2], rate: 1Gbit}
nodes:
  # iperf3 chooses the algorithm after connecting, which is too late for DCTCP to ask for ECN.
  scalable: {sysctls: {net.ipv4.tcp_ecn: 1}}
  sink1: &server {start: [iperf3, -s], ready: {port: 5201}}
  sink2: *server
