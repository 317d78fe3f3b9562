sources = files(
  'file_transfer.cc',
  'host.cc',
  'job_runner.cc',
  'listeners.cc',
  'messages.cc',
  'probers.cc',
  'sampler.cc',
  'service.cc',
  'socket_prober.cc',
  'tool.cc',
  'tool_output.cc',
  'tool_registry.cc',
  'tunnel.cc',
  'tunnel_cipher.cc',
)
uses = ['core', 'core/process', 'core/rpc', 'io/probe']
libraries = [sodium]
