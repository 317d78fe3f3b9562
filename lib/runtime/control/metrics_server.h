// An HTTP server for Prometheus metrics.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "core/immovable.h"

namespace linksmith::inline control {

class MetricsServer : Immovable {
 public:
  // Binds to "[ADDRESS:]PORT". The address defaults to loopback, and port 0 picks a free port. Throws an
  // Error, to which the caller should add the place.
  explicit MetricsServer(std::string_view where);
  ~MetricsServer();

  const std::string& url() const noexcept { return url_; }
  // `page` is called on the server's own thread, which never blocks on a client.
  void start(std::function<std::string()> page);

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
  std::string url_;
};

}  // namespace linksmith::inline control
