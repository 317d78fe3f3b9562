#include "tools/shadow/tap/live_shadow.h"

#include <fmt/format.h>

#include <fstream>

#include "core/process/descriptor_passing.h"
#include "core/rpc/registry.h"
#include "core/spelling.h"
#include "core/units.h"
#include "model/topology/port_name.h"
#include "report/json.h"
#include "runtime/control/control_params.h"
#include "tools/shadow/tap/cloning.h"

namespace linksmith::shadow::inline tap {

struct LiveShadow::Visit {
  std::vector<Sitter> sitters;
  std::optional<Gates> gates;
  std::optional<Cloning> cloning;
};

namespace {

// The command line and working directory of a QEMU that linksmith did not start.
QemuCommand command_behind(const Qmp& qmp) {
  const std::filesystem::path process = fmt::format("/proc/{}", qmp.process());
  QemuCommand command;
  std::ifstream words(process / "cmdline");
  for (std::string word; std::getline(words, word, '\0');) command.words.push_back(word);
  std::error_code error;
  command.directory = read_symlink(process / "cwd", error);
  if (error || command.words.empty())
    throw RunError("its command line cannot be read; start the network as the user of its QEMU, or as root");
  if (const auto program = read_symlink(process / "exe", error); exists(program, error))
    command.words[0] = program;
  return command;
}

Descriptor connect_to_machine(const Machine& machine) {
  Descriptor socket = connect_to(machine.qmp, std::chrono::seconds(5));
  checked(socket.get(), "reach its QMP socket " + machine.qmp.string());
  return socket;
}

Json describe_machine(const LabPlan& plan, Lab* lab, std::uint32_t host, const std::string& folder,
                      Sitter& sitter) {
  const Machine& machine = *plan.layout.hosts[host].described->machine;
  Qmp& qmp =
      sitter.qmp.emplace(machine.runs_already() ? connect_to_machine(machine) : lab->channels_of(host).qmp);
  const QemuCommand command = machine.runs_already() ? command_behind(qmp) : plan.machines.at(host);
  Original original{command.words, machine.netdevs, sitter.disks = disks_of(qmp)};
  const std::vector<std::uint32_t>& attachments = plan.layout.hosts[host].attachments;
  for (const std::uint32_t index : machine.netdevs.empty() ? attachments : std::vector<std::uint32_t>{}) {
    const Attachment& attachment = plan.layout.attachments[index];
    const auto& port = plan.topology.links[attachment.direction / 2].ports[attachment.direction % 2];
    original.netdevs.push_back(port ? port->value : attachment.name);
  }
  if (original.netdevs.size() != attachments.size())
    throw InputError(fmt::format("'netdevs' must have an id for each of its {} links", attachments.size()));
  const CloneCommand clone = clone_command(original);
  sitter.files.memory = secret_file(folder);
  for (const Disk& disk : sitter.disks) {
    checked(
        ftruncate(sitter.files.disks.emplace_back(secret_file(folder)).get(), static_cast<off_t>(disk.size)),
        "make a file for the copy of a disk");
  }
  return {{"node", sitter.name},
          {"command", clone.qemu.words},
          {"directory", command.directory.string()},
          {"spare_taps", clone.qemu.spare_taps},
          {"disks", sitter.disks.size()},
          {"hardware_addresses", clone.hardware_addresses}};
}

}  // namespace

LiveShadow::LiveShadow(WorkerSet& worker_set, const LabPlan& plan, Lab* lab)
    : worker_set_(worker_set), plan_(plan), lab_(lab) {}

LiveShadow::~LiveShadow() = default;

std::unique_ptr<ControlExtension> LiveShadow::make(WorkerSet& workers, const LabPlan& plan, Lab* lab) {
  return std::make_unique<LiveShadow>(workers, plan, lab);
}

void LiveShadow::add_methods(RpcMethods& methods) {
  methods["shadow"] = {
      {"functions", "directory"}, [this](const Json& params, Caller& caller) {
        const Json functions = params.value("functions", Json());
        if (!functions.is_array() || functions.empty() || !std::ranges::all_of(functions, &Json::is_string))
          throw InputError("'functions' must be a list of nodes");
        return attach(functions, required_param(params, "directory"), caller);
      }};
  methods["clone"] = {
      {"method", "hold", "coordinate"}, [this](const Json& params, Caller& caller) {
        clone({choose<SnapshotMethod>(required_param(params, "method"), snapshot_method_names),
               parse_time_limit(required_param(params, "hold")), switch_param(params, "coordinate", true)},
              caller);
        return Json{{"version", json_version}};
      }};
  methods["cloned"] = {{}, [this](const Json&, Caller& caller) { return progress(caller); }};
}

Json LiveShadow::attach(const std::vector<std::string>& functions, const std::string& folder,
                        Caller& caller) {
  if (visit_ != nullptr) throw RunError("another shadow is attached to the network; wait until it has ended");
  if (ending_.valid() && ending_.wait_for(std::chrono::seconds(5)) != std::future_status::ready)
    throw RunError("the snapshots of the last shadow are still running out; try again in a moment");
  auto visit = std::make_unique<Visit>();
  std::vector<std::uint32_t> hosts;
  Json machines = Json::array();
  for (const std::string& name : functions) {
    const auto found = plan_.layout.host_by_name.find(name);
    if (found == plan_.layout.host_by_name.end())
      throw InputError(no_such("node", name, plan_.topology.nodes()));
    if (std::ranges::count(hosts, found->second) != 0)
      throw InputError(fmt::format("'{}' is named twice", name));
    const std::uint32_t host = hosts.emplace_back(found->second);
    Sitter& sitter = visit->sitters.emplace_back(Sitter{name});
    const Node* const node = plan_.layout.hosts[host].described;
    if (node != nullptr && node->machine) {
      machines.push_back(
          at_place({name}, [&] { return describe_machine(plan_, lab_, host, folder, sitter); }));
    } else if (!plan_.is_inside[host]) {
      throw InputError(
          fmt::format("'{}' has a port and no 'vm' with its 'qmp' socket, so it cannot be cloned", name));
    }
  }
  std::vector<Descriptor> descriptors;
  for (const MirrorWriter& mirror :
       visit->gates.emplace(worker_set_, plan_.topology, plan_.layout, hosts).mirrors())
    descriptors.push_back(mirror.ring().copy());
  for (const Sitter& sitter : visit->sitters) {
    if (sitter.qmp) descriptors.push_back(sitter.files.memory.copy());
    for (const Descriptor& disk : sitter.files.disks) descriptors.push_back(disk.copy());
  }
  if (descriptors.size() > most_passed)
    throw InputError(
        fmt::format("a shadow has at most {} machines and disks together", most_passed - worker_set_.size()));
  caller.descriptors = std::move(descriptors);
  caller.held = std::shared_ptr<Visit>(visit_ = visit.release(), [this](Visit* ended) { end(ended); });
  return {{"version", json_version}, {"mirrors", worker_set_.size()}, {"machines", machines}};
}

LiveShadow::Visit& LiveShadow::visit_of(const Caller& caller) const {
  if (std::any_cast<std::shared_ptr<Visit>>(&caller.held) == nullptr)
    throw InputError("this connection has no shadow");
  return *visit_;
}

void LiveShadow::clone(const CloneOptions& options, const Caller& caller) {
  Visit& visit = visit_of(caller);
  if (visit.cloning) throw InputError("this shadow has been cloned already");
  visit.cloning.emplace(*visit.gates, visit.sitters, options);
}

Json LiveShadow::progress(const Caller& caller) {
  Visit& visit = visit_of(caller);
  Json result{{"version", json_version}, {"done", visit.cloning && visit.cloning->has_ended()}};
  if (result["done"] == false) return result;
  if (!visit.cloning->failure().empty())
    throw RunError("the clone was abandoned, and production goes on. " + visit.cloning->failure());
  for (std::size_t i = 0; i < visit.sitters.size(); ++i) {
    // Close this process's copies of the snapshot files, and free the QMP socket for other clients.
    visit.sitters[i] = {visit.sitters[i].name};
    const Sitting& sitting = visit.cloning->sittings()[i];
    result["functions"].push_back({{"node", visit.sitters[i].name},
                                   {"point_ns", sitting.point.time_since_epoch().count()},
                                   {"paused_ns", sitting.paused.count()},
                                   {"held_ns", sitting.held.longest.count()},
                                   {"held_frames", sitting.held.frames},
                                   {"snapshot_bytes", sitting.bytes}});
  }
  return result;
}

void LiveShadow::end(Visit* visit) {
  visit_ = nullptr;
  ending_ = std::async(std::launch::async, [this, owned = std::unique_ptr<Visit>(visit)]() mutable {
    owned->cloning.reset();
    for (std::size_t i = 0; i < owned->sitters.size(); ++i) {
      const HoldFigures held = owned->gates->figures(i);
      held_frames_ += held.frames;
      longest_hold_ = std::max(longest_hold_, held.longest);
    }
    owned.reset();
  });
}

std::vector<std::string> LiveShadow::finish() {
  if (ending_.valid()) ending_.get();
  if (held_frames_ == 0) return {};
  return {
      fmt::format("while a shadow's clones were made, {} frames were held back for up to {}; that is not "
                  "counted as lateness",
                  held_frames_, rounded_time(to_seconds(longest_hold_)))};
}

}  // namespace linksmith::shadow::inline tap
