// Serves JSON-RPC on a Unix socket, on its own thread. It never blocks on a client.
#pragma once

#include <memory>

#include "core/immovable.h"
#include "core/rpc/protocol.h"

namespace linksmith::inline rpc {

class RpcServer : Immovable {
 public:
  // The caller keeps ownership of `listener`. The methods run one at a time.
  RpcServer(int listener, RpcMethods methods);
  // Ends every connection.
  ~RpcServer();

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace linksmith::inline rpc
