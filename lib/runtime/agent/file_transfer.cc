#include "runtime/agent/file_transfer.h"

#include <sched.h>

#include <boost/algorithm/hex.hpp>
#include <csignal>
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/machine.h"
#include "core/process/listening.h"
#include "runtime/agent/host.h"
#include "runtime/agent/tunnel.h"

namespace linksmith::inline agent {
namespace {

Json machine_load() {
  const CpuTicks ticks = cpu_ticks();
  return {{"idle_ticks", ticks.idle},
          {"ticks", ticks.all},
          {"cpus", allowed_cpus().size()},
          {"memory_bytes", available_memory()},
          {"wall_clock_ns", Duration(std::chrono::system_clock::now().time_since_epoch()).count()}};
}

}  // namespace

void FileTransfer::add_methods(RpcMethods& methods) {
  methods["store"] = {{"path", "bytes"}, [this](const Json& params, Caller&) { return store(params); }};
  methods["fetch"] = {{"path", "offset"}, [this](const Json& params, Caller&) { return fetch(params); }};
  methods["list"] = {{"path"}, [this](const Json& params, Caller&) { return list(params); }};
  methods["remove"] = {{"path"}, [this](const Json& params, Caller&) -> Json {
                         std::error_code stubborn;
                         remove_all(path_in(params), stubborn);
                         return nullptr;
                       }};
  methods["load"] = {{}, [](const Json&, Caller&) { return machine_load(); }};
  methods["listens"] = {{"port"}, [](const Json& params, Caller&) -> Json {
                          const std::uint16_t port = params.at("port");
                          return something_listens(port == 0 ? std::nullopt : std::optional(port));
                        }};
  methods["take_port"] = {{}, [this](const Json&, Caller&) { return take_port(); }};
  methods["tunnel"] = {{"key", "address", "peer"},
                       [this](const Json& params, Caller&) { return tunnel(params); }};
}

std::filesystem::path FileTransfer::path_in(const Json& params) const {
  const std::filesystem::path path =
      std::filesystem::path(params.at("path").get<std::string>()).lexically_normal();
  if (job_runner_->run_folder().empty() || path.empty() || path.is_absolute() || *path.begin() == "..")
    throw InputError("a path must be within the run folder");
  return job_runner_->run_folder() / path;
}

// Appends to the file. The bytes are hex-encoded, since JSON carries only valid text.
Json FileTransfer::store(const Json& params) const {
  const std::filesystem::path path = path_in(params);
  create_directories(path.parent_path());
  std::ofstream file(path, std::ios::app | std::ios::binary);
  checked(file << boost::algorithm::unhex(params.at("bytes").get<std::string>()) << std::flush ? 0 : -1,
          "write " + path.string());
  return nullptr;
}

// Returns up to 1 MiB in hex. The result is empty at the end of the file, or if the file is missing.
Json FileTransfer::fetch(const Json& params) const {
  std::ifstream file(path_in(params), std::ios::binary);
  file.seekg(params.at("offset").get<std::streamoff>());
  std::string bytes(mebibyte, '\0');
  bytes.resize(static_cast<std::size_t>(file.read(bytes.data(), std::ssize(bytes)).gcount()));
  return boost::algorithm::hex(bytes);
}

// The names of the plain files in a folder.
Json FileTransfer::list(const Json& params) const {
  Json names = Json::array();
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(path_in(params))) {
    if (entry.is_regular_file()) names.push_back(entry.path().filename());
  }
  return names;
}

// Call before the agent enters a private network. The returned address is the one that ssh connected to.
Json FileTransfer::take_port() {
  std::uint16_t port = 0;
  tunnel_socket_ = open_tunnel_socket(port);
  return {{"port", port}, {"address", login_address()}};
}

Json FileTransfer::tunnel(const Json& params) {
  if (tunnel_socket_.get() < 0 || !job_runner_->is_private())
    throw InputError("call 'take_port', and then open a private network");
  const Descriptor interface = open_tunnel_interface(params.at("address"), params.at("peer"), true);
  TunnelCipher cipher(params.at("key"), true);
  // The tunnel process becomes PID 1 for all later jobs, so even their daemons die when it exits.
  checked(unshare(CLONE_NEWPID), "make a PID namespace");
  const auto carry = [&]() -> int {
    static_cast<void>(std::signal(SIGCHLD, SIG_IGN));
    run_tunnel(interface.get(), tunnel_socket_.get(), cipher, true);
  };
  tunnel_process_.emplace(carry, std::vector{interface.get(), tunnel_socket_.get()});
  return nullptr;
}

}  // namespace linksmith::inline agent
