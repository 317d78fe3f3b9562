# ADSL2+ over ATM, with a modem that buffers too much. The figures are illustrative, not measured.
version: 1
links:
  dsl:
    between: [home, isp]
    delay: 12ms                  # mostly interleaving
    overhead: 26                 # PPPoE, LLC and AAL5, on top of the Ethernet frame
    cell: 48 overhead 5          # the rates are those of the line, in 53-byte cells
    forward: {rate: 1Mbit, queue: 250ms}
    reverse: {rate: 16Mbit, queue: 100ms}
