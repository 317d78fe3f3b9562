#include "core/rpc/server.h"

#include <fcntl.h>

#include <algorithm>
#include <boost/asio/io_context.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/steady_timer.hpp>
#include <list>
#include <thread>
#include <utility>

#include "core/error.h"
#include "core/files/input_file.h"
#include "core/process/descriptor_passing.h"
#include "core/quantities.h"

namespace linksmith::inline rpc {

namespace asio = boost::asio;
using Local = asio::local::stream_protocol;
using Failure = boost::system::error_code;

// Reads the next request only after sending the last response, so a client that does not read stalls only
// itself.
class RpcConnection : public std::enable_shared_from_this<RpcConnection> {
 public:
  RpcConnection(Local::socket socket, const RpcMethods& methods)
      : socket_(std::move(socket)), methods_(methods) {
    fcntl(socket_.native_handle(), F_SETFD, FD_CLOEXEC);
    fcntl(socket_.native_handle(), F_SETFL, O_NONBLOCK);
  }

  // NOLINTNEXTLINE(misc-no-recursion): each call returns before the next is made
  void read() {
    asio::async_read_until(
        socket_, asio::dynamic_buffer(input_, mebibyte), '\n',
        // NOLINTNEXTLINE(misc-no-recursion)
        [self = shared_from_this()](Failure failure, std::size_t size) { self->answer(failure, size); });
  }

  void close() {
    Failure ignored;
    socket_.close(ignored);
  }

  // At the connection limit, the connection with the lowest rank is evicted.
  auto rank() const noexcept { return std::pair(caller_.held.has_value(), last_heard_); }

 private:
  // NOLINTNEXTLINE(misc-no-recursion)
  void answer(Failure failure, std::size_t size) {
    last_heard_ = std::chrono::steady_clock::now();
    last_ = failure.failed();
    if (failure == asio::error::not_found) {
      output_ = refuse_rpc("a message is one line of at most 1 MiB");
    } else if (!failure || failure == asio::error::eof) {
      output_ =
          answer_rpc(std::string_view(input_).substr(0, failure ? input_.size() : size), methods_, caller_);
    }
    input_.erase(0, size);
    written_ = 0;
    write();
  }

  // NOLINTNEXTLINE(misc-no-recursion)
  void write() {
    while (written_ < output_.size()) {
      const ssize_t size = send_with_descriptors(
          socket_.native_handle(), std::string_view(output_).substr(written_), caller_.descriptors);
      if (size < 0 && errno != EAGAIN) return;
      if (size < 0) {
        // NOLINTNEXTLINE(misc-no-recursion)
        return socket_.async_wait(Local::socket::wait_write, [self = shared_from_this()](Failure failure) {
          if (!failure) self->write();
        });
      }
      written_ += static_cast<std::size_t>(size);
      caller_.descriptors.clear();
    }
    caller_.descriptors.clear();
    output_ = {};
    if (!last_) read();
  }

  Local::socket socket_;
  const RpcMethods& methods_;
  Caller caller_;
  std::string input_;
  std::string output_;
  std::size_t written_ = 0;
  bool last_ = false;
  std::chrono::steady_clock::time_point last_heard_ = std::chrono::steady_clock::now();
};

class RpcServer::Loop {
 public:
  Loop(int listener, RpcMethods methods)
      : methods_(std::move(methods)),
        acceptor_(context_, Local(), checked(fcntl(listener, F_DUPFD_CLOEXEC, 0), "listen for commands")) {
    accept();
    thread_ = std::jthread([this] {
      read_only_plain_files();
      context_.run();
    });
  }

  ~Loop() { context_.stop(); }

 private:
  static constexpr std::size_t most_connections = 256;

  // NOLINTNEXTLINE(misc-no-recursion)
  void accept() {
    // NOLINTNEXTLINE(misc-no-recursion)
    acceptor_.async_accept([this](Failure failure, Local::socket socket) {
      connections_.remove_if([](const auto& connection) { return connection.expired(); });
      if ((failure || connections_.size() >= most_connections) && !connections_.empty()) {
        const auto idlest =
            std::ranges::min_element(connections_, {}, [](const auto& each) { return each.lock()->rank(); });
        idlest->lock()->close();
        connections_.erase(idlest);
      }
      if (failure) {
        // Back off, since an error such as EMFILE would recur at once.
        pause_.expires_after(std::chrono::milliseconds(50));
        return pause_.async_wait([this](Failure) { accept(); });  // NOLINT(misc-no-recursion)
      }
      const auto connection = std::make_shared<RpcConnection>(std::move(socket), methods_);
      connections_.push_back(connection);
      connection->read();
      accept();
    });
  }

  RpcMethods methods_;
  asio::io_context context_{1};
  Local::acceptor acceptor_;
  asio::steady_timer pause_{context_};
  std::list<std::weak_ptr<RpcConnection>> connections_;
  std::jthread thread_;
};

RpcServer::RpcServer(int listener, RpcMethods methods)
    : loop_(std::make_unique<Loop>(listener, std::move(methods))) {}

RpcServer::~RpcServer() = default;

}  // namespace linksmith::inline rpc
