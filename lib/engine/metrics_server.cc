#include "engine/metrics_server.h"

#include <fmt/core.h>
#include <httplib.h>

#include <future>
#include <list>

#include "base/error.h"
#include "base/units.h"
#include "packet/ip_address.h"

namespace linksmith {
namespace {

// A thread for each connection, so that one that stalls keeps no other waiting.
class ThreadEach final : public httplib::TaskQueue {
 public:
  void enqueue(std::function<void()> task) override {
    constexpr std::size_t most_threads = 256;
    tasks_.remove_if(
        [](const auto& each) { return each.wait_for(Duration::zero()) == std::future_status::ready; });
    if (tasks_.size() == most_threads) tasks_.pop_front();
    tasks_.push_back(std::async(std::launch::async, std::move(task)));
  }

  void shutdown() override { tasks_.clear(); }

 private:
  std::list<std::future<void>> tasks_;
};

}  // namespace

MetricsServer::MetricsServer(std::string_view where) : server_(std::make_unique<httplib::Server>()) {
  const std::size_t colon = where.rfind(':');
  std::string host(colon == std::string_view::npos ? "" : where.substr(0, colon));
  std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
  if (host.empty() || host == "localhost") host = "127.0.0.1";
  const std::string_view number = where.substr(colon + 1);
  if (!ip_address_in(host) || number.empty() ||
      number.find_first_not_of("0123456789") != std::string_view::npos)
    throw InputError(
        fmt::format("'{}' is not a port, or an IP address and a port, such as 9100 or 0.0.0.0:9100", where));
  require_range(parse_count(number) <= 65535, number, "a port is at most 65535");

  // The library's own options would let two networks share a port.
  server_->set_socket_options([](int socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  server_->new_task_queue = [] { return new ThreadEach; };
  server_->set_keep_alive_max_count(1)
      .set_keep_alive_timeout(1)
      .set_read_timeout(1)
      .set_write_timeout(1)
      .set_payload_max_length(0);
  int port = static_cast<int>(parse_count(number));
  if (port == 0 ? (port = server_->bind_to_any_port(host)) < 0 : !server_->bind_to_port(host, port)) {
    throw RunError(fmt::format("cannot listen on port {} of {}: {}{}", number, host, system_message(errno),
                               errno == EACCES ? "; a port under 1024 needs root" : ""));
  }
  url_ = fmt::format(
      fmt::runtime(host.find(':') == std::string::npos ? "http://{}:{}/metrics" : "http://[{}]:{}/metrics"),
      host, port);
}

void MetricsServer::start(std::function<std::string()> page) {
  server_->Get("/(metrics)?", [page = std::move(page)](const httplib::Request&, httplib::Response& response) {
    response.set_content(page(), "text/plain; version=0.0.4; charset=utf-8");
  });
  thread_ = std::jthread([this] { server_->listen_after_bind(); });
  // Until then, stop() would do nothing.
  while (!server_->is_running()) std::this_thread::yield();
}

MetricsServer::~MetricsServer() { server_->stop(); }

}  // namespace linksmith
