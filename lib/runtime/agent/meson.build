sources = files('socket_prober.cc', 'tunnel.cc', 'tunnel_cipher.cc')
control_sources = files(
  'file_transfer.cc',
  'host.cc',
  'job_runner.cc',
  'listeners.cc',
  'messages.cc',
  'probers.cc',
  'sampler.cc',
  'service.cc',
  'tool.cc',
  'tool_output.cc',
  'tool_registry.cc',
)
uses = ['core', 'core/process', 'core/rpc', 'io/probe']
libraries = [sodium]
