#include "runtime/control/metrics_server.h"

#include <fmt/format.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <deque>
#include <thread>

#include "core/error.h"
#include "core/units.h"

namespace linksmith::inline control {

namespace http = boost::beast::http;
using Tcp = boost::asio::ip::tcp;

class MetricsServer::Loop {
 public:
  explicit Loop(const Tcp::endpoint& address) : acceptor_(context_, address) {}
  ~Loop() { context_.stop(); }

  unsigned port() const { return acceptor_.local_endpoint().port(); }

  void start(std::function<std::string()> page) {
    page_ = std::move(page);
    accept();
    thread_ = std::jthread([this] { context_.run(); });
  }

 private:
  using Failure = boost::system::error_code;

  // One request and its answer.
  struct Exchange {
    Tcp::socket socket;
    boost::beast::flat_buffer buffer{};
    http::request<http::empty_body> request{};
    http::response<http::string_body> response{};
  };

  // NOLINTBEGIN(misc-no-recursion): each call returns before the next is made
  void accept() {
    acceptor_.async_accept([this](Failure failure, Tcp::socket socket) {
      // A stalled client is disconnected after this many newer connections.
      constexpr std::size_t most_exchanges = 64;
      if (exchanges_.size() == most_exchanges || (failure && !exchanges_.empty())) {
        if (Failure ignored; const auto oldest = exchanges_.front().lock()) oldest->socket.close(ignored);
        exchanges_.pop_front();
      }
      if (failure) {
        pause_.expires_after(std::chrono::milliseconds(50));
        return pause_.async_wait([this](Failure) { accept(); });
      }
      const auto exchange = std::make_shared<Exchange>(Exchange{std::move(socket)});
      exchanges_.push_back(exchange);
      http::async_read(exchange->socket, exchange->buffer, exchange->request,
                       [this, exchange](Failure unread, std::size_t) {
                         if (!unread) answer(exchange);
                       });
      accept();
    });
  }
  // NOLINTEND(misc-no-recursion)

  void answer(const std::shared_ptr<Exchange>& exchange) {
    auto& [socket, buffer, request, response] = *exchange;
    const auto path = request.target().substr(0, request.target().find('?'));
    const bool found = request.method() == http::verb::get && (path == "/metrics" || path == "/");
    response = {found ? http::status::ok : http::status::not_found, request.version(),
                found ? page_() : "GET /metrics\n"};
    response.set(http::field::content_type, "text/plain; version=0.0.4; charset=utf-8");
    response.keep_alive(false);
    response.prepare_payload();
    http::async_write(socket, response, [exchange](Failure, std::size_t) {});
  }

  std::function<std::string()> page_;
  boost::asio::io_context context_{1};
  Tcp::acceptor acceptor_;
  boost::asio::steady_timer pause_{context_};
  std::deque<std::weak_ptr<Exchange>> exchanges_;
  std::jthread thread_;
};

MetricsServer::MetricsServer(std::string_view where) {
  const std::size_t colon = where.rfind(':');
  std::string host(colon == std::string_view::npos ? "" : where.substr(0, colon));
  std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
  if (host.empty() || host == "localhost") host = "127.0.0.1";
  const std::string_view number = where.substr(colon + 1);
  boost::system::error_code unreadable;
  const auto address = boost::asio::ip::make_address(host, unreadable);
  if (unreadable || number.empty() || number.find_first_not_of("0123456789") != std::string_view::npos)
    throw InputError(
        fmt::format("'{}' is not a port, or an IP address and a port, such as 9100 or 0.0.0.0:9100", where));
  require_range(parse_count(number) <= 65535, number, "a port is at most 65535");
  try {
    loop_ = std::make_unique<Loop>(Tcp::endpoint(address, static_cast<std::uint16_t>(parse_count(number))));
  } catch (const boost::system::system_error& error) {
    throw RunError(fmt::format("cannot listen on port {} of {}: {}{}", number, host, error.code().message(),
                               error.code().value() == EACCES ? "; a port under 1024 needs root" : ""));
  }
  url_ = fmt::format("http://{}:{}/metrics", address.is_v6() ? '[' + host + ']' : host, loop_->port());
}

void MetricsServer::start(std::function<std::string()> page) { loop_->start(std::move(page)); }

MetricsServer::~MetricsServer() = default;

}  // namespace linksmith::inline control
