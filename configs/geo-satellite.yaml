# Consumer internet through a geostationary satellite. The figures are illustrative, not measured.
version: 1
links:
  geo:
    between: [terminal, gateway]
    delay: 280ms                 # up to 35,786 km and down again, at a slant, and the modems
    queue: bdp
    loss: 0.01%
    forward: {rate: 3Mbit, slot: 25ms}    # terminals take turns
    reverse: {rate: 50Mbit}
