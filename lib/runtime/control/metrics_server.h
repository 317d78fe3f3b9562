// Serves a page to Prometheus.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "core/immovable.h"

namespace linksmith::inline control {

class MetricsServer : Immovable {
 public:
  // Takes the port of "[ADDRESS:]PORT", which is on loopback without an address; port 0 is any free one.
  // Throws an Error without a place.
  explicit MetricsServer(std::string_view where);
  ~MetricsServer();

  const std::string& url() const noexcept { return url_; }
  // `page` is called on a thread of its own, which never waits for a client.
  void start(std::function<std::string()> page);

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
  std::string url_;
};

}  // namespace linksmith::inline control
