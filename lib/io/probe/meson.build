sources = files('pauses.cc', 'probe_frame.cc', 'stream_run.cc')
uses = ['core', 'link/packet']
