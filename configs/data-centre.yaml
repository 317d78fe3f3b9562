# Two racks of a data centre, through switches with shallow buffers that mark early, as DCTCP wants.
# The figures are illustrative, not measured.
version: 1
links:
  fabric:
    between: [rack1, rack2]
    rate: 10Gbit
    overhead: ethernet
    delay: 25us
    queue: 1MB
    ecn: true
    aqm: gentle-red min 65 max 330 probability 100% weight 1    # on the queue as it is, not on an average
