#include "runtime/lab/lab_init.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sched.h>
#include <sys/prctl.h>

#include <csignal>
#include <fstream>

#include "core/machine.h"
#include "core/process/child_process.h"
#include "core/process/descriptor_passing.h"
#include "core/process/init_process.h"
#include "core/process/namespaces.h"
#include "runtime/lab/node_entry.h"
#include "runtime/lab/node_settings.h"
#include "runtime/lab/services.h"
#include "runtime/lab/traffic.h"

namespace linksmith::inline lab {
namespace {

Descriptor open_packet_socket() {
  return Descriptor(checked(socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0), "open a packet socket"));
}

struct Answer {
  std::string text{};
  std::vector<Descriptor> descriptors{};
};

// Sends the result of `work`, or the error that it throws. Returns whether `work` succeeded.
template <class Work>
bool answer_with(int channel, Work work) {
  InitStatus head{};
  Answer answer;
  try {
    answer = work();
  } catch (const Error& error) {
    head = {static_cast<std::uint8_t>(error.status()), error.placed()};
    answer.text = error.what();
  } catch (const std::exception& error) {
    head = {static_cast<std::uint8_t>(ExitStatus::could_not_run), false};
    answer.text = error.what();
  }
  send_with_descriptors(channel, std::string(reinterpret_cast<const char*>(&head), sizeof head) + answer.text,
                        answer.descriptors);
  return head.status == 0;
}

void enter_lab_namespaces() {
  if (enter_new_namespaces(CLONE_NEWNET | CLONE_NEWPID)) return;
  throw RunError(fmt::format(
      "a lab needs root, or the right to make user namespaces, which this user lacks ({}). Run it with sudo; "
      "or have root set "
      "the sysctls user.max_user_namespaces and user.max_net_namespaces above 0, and where they exist "
      "kernel.unprivileged_userns_clone=1 and kernel.apparmor_restrict_unprivileged_userns=0. In place of "
      "the last, root can load the AppArmor profile that docs/installing.md describes. A container "
      "needs --privileged",
      system_message(errno)));
}

// Raises the open-file limit to the hard limit, and returns the previous limit.
rlimit allow_descriptors(std::size_t wanted) {
  rlimit before{};
  getrlimit(RLIMIT_NOFILE, &before);
  if (before.rlim_max < wanted)
    throw RunError(
        fmt::format("the lab needs {} open files, and the limit is {}; raise it, as with 'ulimit -Hn'",
                    wanted, before.rlim_max));
  const rlimit most{before.rlim_max, before.rlim_max};
  setrlimit(RLIMIT_NOFILE, &most);
  return before;
}

class LabInit {
 public:
  LabInit(const LabPlan& plan, std::span<const std::uint64_t> buffers)
      : plan_(plan),
        file_limit_(allow_descriptors(plan.layout.hosts.size() + 3 * plan.topology.traffic.size() +
                                      32 * (plan.machines.size() + 1))),
        namespaces_(build_lab(plan, buffers)),
        guests_(plan),
        traffic_(plan, namespaces_) {}

  void serve(int channel) {
    EventLoop loop;
    InitProcess init(loop, [this](pid_t process, int status) {
      services_.note_end(process, status);
      guests_.note_end(process, status);
    });
    bool is_orphaned = false;
    EventLoop::Watch requests = loop.on_readable(channel, [&] {
      InitRequest request{};
      is_orphaned = recv(channel, &request, sizeof request, 0) != sizeof request;
      if (is_orphaned || request.kind == InitRequest::Kind::end) return requests.reset();
      // The answer must reflect every exit so far. A machine may even have ended before SIGCHLD was watched.
      init.reap();
      answer_with(channel, [&] { return carry_out(request); });
    });
    loop.run_until([&] { return requests == nullptr; });
    if (!is_orphaned) init.terminate(std::chrono::seconds(2));
  }

 private:
  Answer carry_out(const InitRequest& request) {
    using enum InitRequest::Kind;
    Answer answer;
    if (request.kind == namespaces) {
      const NetnsGuard netns_guard(namespaces_, request.host);
      for (const char* const kind : {"user", "pid", "net"})
        answer.descriptors.push_back(open_namespace(kind));
    } else if (request.kind == InitRequest::Kind::socket) {
      const NetnsGuard netns_guard(namespaces_, request.host);
      answer.descriptors.emplace_back(
          checked(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), "open a socket in a node"));
    } else if (request.kind == channels) {
      answer.descriptors = guests_.channels(static_cast<std::uint32_t>(request.host));
    } else if (request.kind == hub_socket) {
      answer.descriptors.push_back(open_packet_socket());
    } else if (request.kind == forget) {
      for (const Attachment& attachment : plan_.layout.attachments) {
        if (!plan_.is_namespace[attachment.node] || plan_.knows_neighbours[attachment.network]) continue;
        const NetnsGuard netns_guard(namespaces_, attachment.node);
        forget_neighbours();
      }
    } else if (request.kind == services) {
      answer.text = services_.advance(machine_time()) ? "ready" : "";
    } else if (request.kind == begin) {
      if (!traffic_.empty() && checked(fork(), "start the traffic") == 0) {
        static_cast<void>(std::signal(SIGTERM, SIG_DFL));
        traffic_.run(Time(Duration(request.value)));
      }
    } else if (request.kind == buffers) {
      const NetnsGuard netns_guard(namespaces_, request.host);
      allow_tcp_buffers(request.value, plan_.layout.hosts[request.host].node_settings);
    } else {
      for (const std::string& warning : services_.warnings()) answer.text += warning + '\n';
    }
    return answer;
  }

  const LabPlan& plan_;
  rlimit file_limit_;
  LabNamespaces namespaces_;
  Guests guests_;
  Traffic traffic_;
  Services services_{plan_, namespaces_, guests_, file_limit_};
};

}  // namespace

std::vector<int> kept_descriptors(const LabPlan& plan, int channel) {
  std::vector<int> kept{channel};
  for (const auto& [host, command] : plan.machines)
    kept.insert(kept.end(), command.disks.begin(), command.disks.end());
  return kept;
}

int run_lab_init(const LabPlan& plan, std::span<const std::uint64_t> buffers, int channel) {
  // Detach: terminal signals are for the parent, and a reader of the parent's output must not wait for the
  // lab to close the pipe.
  {
    const Descriptor nothing(open("/dev/null", O_RDWR));
    detach({nothing.get(), nothing.get(), nothing.get()});
  }
  prctl(PR_SET_NAME, "linksmith-lab");
  try {
    enter_lab_namespaces();
  } catch (const Error&) {
    answer_with(channel, []() -> Answer { throw; });
    return 1;
  }
  const auto keep = [&] {
    std::optional<LabInit> init;
    const bool built = answer_with(channel, [&] {
      init.emplace(plan, buffers);
      Answer answer;
      answer.descriptors.push_back(open_packet_socket());
      return answer;
    });
    if (built) init->serve(channel);
    return 0;
  };
  // unshare() puts only later children into the new PID namespace, so fork again.
  ChildProcess init(keep, kept_descriptors(plan, channel));
  close(channel);
  return init.final_status();
}

}  // namespace linksmith::inline lab
