# Downloads 1 MB over the kernel's TCP, under every pair of the nine shipped conditions. For CUBIC against BBR:
#
#   linksmith matrix configs/matrix/tcp.yaml --out bbr
#   linksmith matrix configs/matrix/tcp.yaml --out cubic --set congestion=cubic --baseline bbr
#
# Where both ends lose packets, CUBIC runs into the timeout. An ordinary user can have only those
# that the sysctl net.ipv4.tcp_allowed_congestion_control lists.
inputs:
  congestion: bbr
server: [iperf3, --server, --one-off]
client: [iperf3, --client, "{server}", --reverse, --bytes, 1000000, --length, 10000, --congestion, "{congestion}"]
bytes: 1MB
timeout: 60s
