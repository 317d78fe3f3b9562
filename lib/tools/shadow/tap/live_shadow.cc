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

struct LiveShadow::AttachedShadow {
  std::vector<CloneSource> sources;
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
                      CloneSource& clone_source) {
  const Machine& machine = *plan.layout.hosts[host].node_settings->machine;
  Qmp& qmp = clone_source.qmp.emplace(machine.is_already_running() ? connect_to_machine(machine)
                                                                   : lab->channels_of(host).qmp);
  const QemuCommand command = machine.is_already_running() ? command_behind(qmp) : plan.machines.at(host);
  Original original{command.words, machine.netdevs, clone_source.disks = disks_of(qmp)};
  const std::vector<std::uint32_t>& attachments = plan.layout.hosts[host].attachments;
  for (const std::uint32_t index : machine.netdevs.empty() ? attachments : std::vector<std::uint32_t>{}) {
    const Attachment& attachment = plan.layout.attachments[index];
    const auto& port = plan.topology.links[attachment.direction / 2].ports[attachment.direction % 2];
    original.netdevs.push_back(port ? port->value : attachment.name);
  }
  if (original.netdevs.size() != attachments.size())
    throw InputError(fmt::format("'netdevs' must have an id for each of its {} links", attachments.size()));
  const CloneCommand clone = clone_command(original);
  clone_source.files.memory = private_temp_file(folder);
  for (const Disk& disk : clone_source.disks) {
    checked(ftruncate(clone_source.files.disks.emplace_back(private_temp_file(folder)).get(),
                      static_cast<off_t>(disk.size)),
            "make a file for the copy of a disk");
  }
  return {{"node", clone_source.name},
          {"command", clone.qemu.words},
          {"directory", command.directory.string()},
          {"spare_taps", clone.qemu.spare_taps},
          {"disks", clone_source.disks.size()},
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
  if (attached_ != nullptr)
    throw RunError("another shadow is attached to the network; wait until it has ended");
  if (ending_.valid() && ending_.wait_for(std::chrono::seconds(5)) != std::future_status::ready)
    throw RunError("the snapshots of the last shadow are still running out; try again in a moment");
  auto attached = std::make_unique<AttachedShadow>();
  std::vector<std::uint32_t> hosts;
  Json machines = Json::array();
  for (const std::string& name : functions) {
    const auto found = plan_.layout.host_by_name.find(name);
    if (found == plan_.layout.host_by_name.end())
      throw InputError(no_such("node", name, plan_.topology.nodes()));
    if (std::ranges::count(hosts, found->second) != 0)
      throw InputError(fmt::format("'{}' is named twice", name));
    const std::uint32_t host = hosts.emplace_back(found->second);
    CloneSource& clone_source = attached->sources.emplace_back(CloneSource{name});
    const Node* const node = plan_.layout.hosts[host].node_settings;
    if (node != nullptr && node->machine) {
      machines.push_back(
          at_place({name}, [&] { return describe_machine(plan_, lab_, host, folder, clone_source); }));
    } else if (!plan_.is_namespace[host]) {
      throw InputError(
          fmt::format("'{}' has a port and no 'vm' with its 'qmp' socket, so it cannot be cloned", name));
    }
  }
  std::vector<Descriptor> descriptors;
  for (const MirrorWriter& mirror :
       attached->gates.emplace(worker_set_, plan_.topology, plan_.layout, hosts).mirrors())
    descriptors.push_back(mirror.ring().copy());
  for (const CloneSource& clone_source : attached->sources) {
    if (clone_source.qmp) descriptors.push_back(clone_source.files.memory.copy());
    for (const Descriptor& disk : clone_source.files.disks) descriptors.push_back(disk.copy());
  }
  if (descriptors.size() > max_passed_descriptors)
    throw InputError(fmt::format("a shadow has at most {} machines and disks together",
                                 max_passed_descriptors - worker_set_.size()));
  caller.descriptors = std::move(descriptors);
  caller.held = std::shared_ptr<AttachedShadow>(attached_ = attached.release(),
                                                [this](AttachedShadow* ended) { end(ended); });
  return {{"version", json_version}, {"mirrors", worker_set_.size()}, {"machines", machines}};
}

LiveShadow::AttachedShadow& LiveShadow::attached_shadow_of(const Caller& caller) const {
  if (std::any_cast<std::shared_ptr<AttachedShadow>>(&caller.held) == nullptr)
    throw InputError("this connection has no shadow");
  return *attached_;
}

void LiveShadow::clone(const CloneOptions& options, const Caller& caller) {
  AttachedShadow& attached = attached_shadow_of(caller);
  if (attached.cloning) throw InputError("this shadow has been cloned already");
  attached.cloning.emplace(*attached.gates, attached.sources, options);
}

Json LiveShadow::progress(const Caller& caller) {
  AttachedShadow& attached = attached_shadow_of(caller);
  Json result{{"version", json_version}, {"done", attached.cloning && attached.cloning->has_ended()}};
  if (result["done"] == false) return result;
  if (!attached.cloning->failure().empty())
    throw RunError("the clone was abandoned, and production goes on. " + attached.cloning->failure());
  for (std::size_t i = 0; i < attached.sources.size(); ++i) {
    // Close this process's copies of the snapshot files, and free the QMP socket for other clients.
    attached.sources[i] = {attached.sources[i].name};
    const SnapshotResult& snapshot_result = attached.cloning->snapshot_results()[i];
    result["functions"].push_back({{"node", attached.sources[i].name},
                                   {"point_ns", snapshot_result.point.time_since_epoch().count()},
                                   {"paused_ns", snapshot_result.paused.count()},
                                   {"held_ns", snapshot_result.held.longest.count()},
                                   {"held_frames", snapshot_result.held.frames},
                                   {"snapshot_bytes", snapshot_result.bytes}});
  }
  return result;
}

void LiveShadow::end(AttachedShadow* attached) {
  attached_ = nullptr;
  ending_ =
      std::async(std::launch::async, [this, owned = std::unique_ptr<AttachedShadow>(attached)]() mutable {
        owned->cloning.reset();
        for (std::size_t i = 0; i < owned->sources.size(); ++i) {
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
