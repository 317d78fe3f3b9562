// Answers JSON-RPC on a Unix socket, from a thread of its own. It never waits for a client.
#pragma once

#include <memory>

#include "core/immovable.h"
#include "core/rpc/protocol.h"

namespace linksmith::inline rpc {

class RpcServer : Immovable {
 public:
  // `listener` stays the caller's. The methods run one at a time.
  RpcServer(int listener, RpcMethods methods);
  // Ends every connection.
  ~RpcServer();

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace linksmith::inline rpc
