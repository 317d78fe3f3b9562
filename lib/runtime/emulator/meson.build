control_sources = files(
  'carrier_watch.cc',
  'colocation.cc',
  'emulator.cc',
  'flap_damper.cc',
  'memory_plan.cc',
  'port_plan.cc',
  'queue_plan.cc',
  'resources.cc',
  'routes.cc',
  'runnable.cc',
  'worker_plan.cc',
  'worker_set.cc',
)
uses = ['core', 'link', 'model/topology', 'model', 'model/result', 'io/port', 'io/worker', 'runtime/lab']
