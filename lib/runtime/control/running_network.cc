#include "runtime/control/running_network.h"

#include <fmt/format.h>
#include <malloc.h>

#include <algorithm>
#include <csignal>

#include "runtime/control/control_methods.h"

namespace linksmith::inline control {
namespace {

std::unique_ptr<MetricsServer> take_metrics_port(const std::optional<Placed<std::string>>& where) {
  return where ? at_place(where->place, [&] { return std::make_unique<MetricsServer>(where->value); })
               : nullptr;
}

// Sets the environment so that child commands can find the control socket and the linksmith executable.
void export_environment(const Registration& registration) {
  setenv(socket_variable, registration.socket().c_str(), 1);
  std::error_code unknown;
  const std::string folder = std::filesystem::read_symlink("/proc/self/exe", unknown).parent_path();
  if (const char* const path = std::getenv("PATH");
      path != nullptr && !unknown && folder.find(':') == std::string::npos)
    setenv("PATH", fmt::format("{}:{}", path, folder).c_str(), 1);
}

// A worker frees the objects that a change has replaced. Returning that memory to the kernel would stall the
// worker in a system call, and again in page faults at the next change.
void keep_freed_heap() {
  mallopt(M_MMAP_THRESHOLD, 4 * mebibyte);
  mallopt(M_TRIM_THRESHOLD, 16 * mebibyte);
}

// The files are written from the CPUs that the workers leave free, if there are any.
JournalOptions beside(const WorkerPlan& workers, JournalOptions options, const Topology& topology) {
  options.workers = workers.placements.size();
  for (const std::vector<unsigned>& cpus : {chosen_cpus(topology.dataplane), allowed_cpus()}) {
    options.cpus = cpus;
    for (const WorkerPlacement& placement : workers.placements) std::erase(options.cpus, placement.cpu);
    if (!options.cpus.empty()) return options;
  }
  options.cpus = allowed_cpus();
  return options;
}

std::unique_ptr<Lab> start_lab(const LabPlan& plan, const PortPlan& ports, const Registration& registration) {
  export_environment(registration);
  return needs_lab(plan.topology) ? std::make_unique<Lab>(plan, ports.settings(plan.topology)) : nullptr;
}

}  // namespace

RunningNetwork::RunningNetwork(Topology topology, const NetworkOptions& options)
    : topology_(std::move(topology)),
      ports_(topology_, options.emulator.polling),
      workers_(ports_.plan_workers(topology_, options.emulator.polling, options.journal.record.has_value())),
      journal_options_(beside(workers_, options.journal, topology_)),
      registration_(options.name, topology_.source ? topology_.source->path.stem() : "link"),
      lab_plan_(topology_, ports_.interface_mtus(),
                std::filesystem::absolute(options.logs.value_or(
                    std::filesystem::path(registration_.socket()).replace_extension("logs")))),
      idle_metrics_(take_metrics_port(options.metrics)),
      lab_(start_lab(lab_plan_, ports_, registration_)),
      journal_(topology_, journal_options_, {}),
      emulator_(topology_, ports_.settings(topology_, journal_.taps()), ports_, workers_, lab_.get(),
                options.emulator),
      links_(topology_, journal_.taps(), emulator_, lab_.get()),
      monitor_(emulator_, links_) {
  keep_freed_heap();
  // A client that disconnects must not end the run. Unlike SIG_IGN, a handler is not inherited across exec.
  static_cast<void>(std::signal(SIGPIPE, [](int) {}));
  // The result and any recording must state the MTU that was taken from the ports.
  for (std::size_t index = 0; index < 2 * topology_.links.size(); ++index) {
    std::optional<std::uint32_t>& mtu = topology_.shaping_at(index).mtu;
    mtu = mtu.value_or(ports_.usual_mtu(index));
  }
  // Start commands may need the network before it is ready.
  bool has_services =
      std::ranges::any_of(topology_.node_settings,
                          [](const Node& node) { return !node.start.empty() || node.ready; }) ||
      !lab_plan_.machines.empty();
  if (options.examine) {
    options.examine(*lab_, emulator_, [&] {
      if (std::exchange(has_services, false)) lab_->start_services();
    });
  }
  if (!has_services) links_.begin();
  emulator_.start();
  captures_.emplace(emulator_.worker_set(), journal_options_.cpus);
  RpcMethods methods = control_methods({registration_.name(), topology_, options.reread, links_, monitor_,
                                        *captures_, lab_.get(), stop_asked_, entered_});
  if (options.extension) extension_ = options.extension(emulator_.worker_set(), lab_plan_, lab_.get());
  if (extension_) extension_->add_methods(methods);
  server_.emplace(registration_.listener(), std::move(methods));
  metrics_ = std::move(idle_metrics_);
  if (metrics_) metrics_->start([this] { return as_prometheus(monitor_.stats()); });
  if (has_services) {
    lab_->start_services();
    links_.begin();
  }
  if (lab_) lab_->begin(began());
}

std::vector<std::string> RunningNetwork::warnings() const {
  std::vector<std::string> all = lab_plan_.warnings;
  all.insert(all.end(), emulator_.warnings().begin(), emulator_.warnings().end());
  return all;
}

std::vector<std::string> RunningNetwork::output_locations() const {
  std::vector<std::string> lines;
  if (!lab_plan_.logged().empty())
    lines.push_back("the output of the nodes' start commands is in " + lab_plan_.logs.string());
  if (metrics_) lines.push_back("metrics are at " + metrics_->url());
  return lines;
}

bool RunningNetwork::keep_running(Time now) {
  monitor_.tick(now);
  if (lab_ && !lab_plan_.logged().empty() && now >= next_service_check_) {
    next_service_check_ = now + std::chrono::milliseconds(500);
    try {
      monitor_.set_faults(lab_->warnings());
    } catch (const Error&) {
      return false;  // the lab is gone, as stop() will say
    }
  }
  return !stop_asked_ && !(lab_ && lab_->is_gone());
}

bool RunningNetwork::was_bypassed(const RunResult& result) const {
  if (!needs_lab(topology_) || entered_) return false;
  // IPv6 hosts send a few frames unprompted, so the counters alone cannot decide this.
  const bool is_closed = ports_.ports().empty() && lab_plan_.logged().empty() && topology_.traffic.empty();
  return is_closed || std::ranges::all_of(result.directions, [](const DirectionResult& direction) {
           return direction.accounts.received == 0;
         });
}

RunResult RunningNetwork::stop() {
  metrics_.reset();
  server_.reset();
  const std::vector<std::string> added = extension_ ? extension_->finish() : std::vector<std::string>{};
  RunResult result = emulator_.stop(links_.latest(), began());
  result.warnings.insert(result.warnings.end(), added.begin(), added.end());
  captures_.reset();
  links_.add_history(result);
  if (result.change_count != 0) result.final_topology = links_.latest();
  if (lab_) {
    try {
      for (std::string& warning : lab_->warnings()) result.invalidate(std::move(warning));
    } catch (const Error& error) {
      result.invalidate(error.what());
    }
  }
  lab_.reset();
  journal_.finish(result);
  return result;
}

}  // namespace linksmith::inline control
