// Answers JSON-RPC on a Unix socket, from a thread of its own. It never waits for a client.
#pragma once

#include <memory>

#include "base/pinned.h"
#include "rpc/protocol.h"

namespace linksmith {

class RpcServer : Pinned {
 public:
  // `listener` stays the caller's. The methods run one at a time.
  RpcServer(int listener, RpcMethods methods);
  // Ends every connection.
  ~RpcServer();

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace linksmith
