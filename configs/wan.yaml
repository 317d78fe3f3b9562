# A home on a cable line, a long-haul backbone, and a server in a data centre. The figures are illustrative.
version: 1
links:
  access:
    between: [home, isp]
    delay: 8ms                   # one way; keys at this level apply to both directions
    queue: 50ms
    forward: {rate: 20Mbit, loss: 0.5%}    # from the first node to the second
    reverse: {rate: 200Mbit, loss: 0.1%}
  backbone:
    between: [isp, datacentre]
    rate: 1Gbit
    overhead: ethernet           # count the preamble, the gap and the FCS, as a real wire does
    delay: 35ms
    queue: bdp
    loss: 0.05%
  rack:
    between: [datacentre, server]
    rate: 10Gbit
    delay: 50us
