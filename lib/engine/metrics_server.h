// Serves a page to Prometheus.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <thread>

#include "base/pinned.h"

namespace httplib {
class Server;
}

namespace linksmith {

class MetricsServer : Pinned {
 public:
  // Takes the port of "[ADDRESS:]PORT", which is on loopback without an address; port 0 is any free one.
  // Throws an Error without a place.
  explicit MetricsServer(std::string_view where);
  ~MetricsServer();

  const std::string& url() const noexcept { return url_; }
  // `page` is called on other threads.
  void start(std::function<std::string()> page);

 private:
  std::unique_ptr<httplib::Server> server_;
  std::string url_;
  std::jthread thread_;
};

}  // namespace linksmith
