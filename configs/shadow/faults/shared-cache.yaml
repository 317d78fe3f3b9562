# With one cache for all, the student gets the page that the teacher fetched before the clone, and the monitor
# never hears of it.
base: ../plan.yaml
changes:
  proxy: touch shared
