sources = files('replay.cc')
uses = ['core', 'link', 'model/topology', 'model', 'model/result', 'io/capture']
