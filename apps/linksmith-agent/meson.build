# Debian has no static fmt, so the agent is built from its own copies of these, with fmt's headers alone.
agent_sources = files(
  '../../lib/agent/host.cc',
  '../../lib/agent/messages.cc',
  '../../lib/agent/service.cc',
  '../../lib/agent/socket_prober.cc',
  '../../lib/base/error.cc',
  '../../lib/packet/checksum.cc',
  '../../lib/probe/probe_frame.cc',
  '../../lib/probe/stream_run.cc',
  '../../lib/rpc/protocol.cc',
  'main.cc',
)
