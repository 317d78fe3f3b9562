#include "tools/shadow/clone/snapshot.h"

#include <fmt/format.h>

#include <set>

#include "core/machine.h"

namespace linksmith::shadow::inline clone {
namespace {

using namespace std::chrono_literals;

constexpr const char* qemu_fd_name = "linksmith";

bool is_over(const Json& migration) {
  return std::set<std::string>{"none", "completed", "failed", "cancelled"}.contains(
      migration.value("status", "none"));
}

}  // namespace

Snapshot::Snapshot(Qmp& qmp, SnapshotMethod method, Duration patience, Check check)
    : qmp_(qmp), method_(method), patience_(patience), check_(std::move(check)) {}

Snapshot::~Snapshot() {
  give_up();
  try {
    restore();
  } catch (const std::exception&) {
    // QEMU has exited.
  }
}

// Retries, because a QEMU that waits for a disk may answer late. It still executes the commands.
void Snapshot::give_up() noexcept {
  for (int attempts = 3; attempts > 0 && (migrates_ || may_be_paused_) && !has_given_up_; --attempts) {
    try {
      resume_unsaved();
      has_given_up_ = true;
    } catch (const std::exception&) {
      if (writer_) writer_->discard("it was given up");
    }
  }
}

void Snapshot::resume_unsaved() {
  // A background snapshot is never cancelled, since some releases then leave the memory write-protected. A
  // pre-copy is cancelled before it is drained; otherwise it would complete, which pauses the machine.
  if (migrates_ && method_ == SnapshotMethod::precopy) {
    if (qmp_.has_event("STOP")) writer_->discard("it was given up");
    qmp_.attempt("migrate_cancel");
  }
  if (writer_) writer_->discard("it was given up");
  while (may_be_paused_) {
    const bool is_last =
        method_ == SnapshotMethod::background || !migrates_ || is_over(qmp_.call("query-migrate"));
    const bool is_refused =
        !(is_last && qmp_.attempt("cont")) && qmp_.call("query-status").at("status") == "finish-migrate";
    may_be_paused_ = !is_last || is_refused;
  }
}

void Snapshot::restore() {
  if (writer_) writer_->discard("it was given up");
  while (migrates_ && !is_over(qmp_.call("query-migrate"))) std::this_thread::sleep_for(2ms);
  if (writer_ && !migrates_) qmp_.attempt("closefd", {{"fdname", qemu_fd_name}});
  if (writer_) writer_->has_ended(1s);
  if (!capabilities_before_.is_null())
    qmp_.attempt("migrate-set-capabilities", {{"capabilities", capabilities_before_}});
  if (!parameters_before_.is_null()) qmp_.attempt("migrate-set-parameters", parameters_before_);
}

void Snapshot::wait_until(const std::function<bool()>& condition, Duration rest) {
  for (check_(); !condition(); check_()) std::this_thread::sleep_for(rest);
}

void Snapshot::configure() {
  if (const Json status = qmp_.call("query-status"); status.at("running") != true)
    throw RunError(fmt::format("it is not running, but {}", status.value("status", "")));
  if (!is_over(qmp_.call("query-migrate"))) throw RunError("it is being migrated");
  const Json parameters = qmp_.call("query-migrate-parameters");
  Json capabilities = capabilities_before_ = qmp_.call("query-migrate-capabilities");
  for (Json& each : capabilities)
    each["state"] = each.at("capability") == "events" ||
                    (method_ == SnapshotMethod::background && each.at("capability") == "background-snapshot");
  if (!qmp_.attempt("migrate-set-capabilities", {{"capabilities", capabilities}}))
    throw RunError(
        "QEMU refuses that method; 'background' needs root, or the sysctl vm.unprivileged_userfaultfd=1");
  // With a downtime limit of 0, QEMU keeps the machine running until it has sent every page once.
  const Json wanted{{"max-bandwidth", std::uint64_t{1} << 40U}, {"downtime-limit", 0}};
  for (const auto& [name, value] : wanted.items()) parameters_before_[name] = parameters.at(name);
  qmp_.call("migrate-set-parameters", wanted);
}

void Snapshot::copy_disks(std::span<const Disk> disks, std::span<const Descriptor> files) {
  configure();
  for (std::size_t i = 0; i < disks.size(); ++i) disks_.start(disks[i], files[i]);
  wait_until([this] { return disks_.are_close(); }, 5ms);
}

void Snapshot::copy_memory(const Descriptor& file) {
  writer_ = std::make_unique<SnapshotWriter>(file.copy(), patience_);
  qmp_.call("getfd", {{"fdname", qemu_fd_name}}, &writer_->qemu_end());
  qmp_.forget_events();
  method_ == SnapshotMethod::precopy ? copy_ahead() : writer_->allow_all();
}

void Snapshot::start_migration() {
  qmp_.call("migrate", {{"uri", fmt::format("fd:{}", qemu_fd_name)}});
  migrates_ = may_be_paused_ = true;
}

Json Snapshot::progress() {
  Json migration = qmp_.call("query-migrate");
  if (const std::string failure = writer_->failure(); !failure.empty())
    throw RunError("cannot write its snapshot: " + failure);
  if (is_over(migration) && migration.value("status", "") != "completed")
    throw RunError("its snapshot failed: " + migration.value("error-desc", "it was cancelled"));
  return migration;
}

// QEMU would pause the machine as soon as it has sent the last page. So the writer stops reading just short
// of the smallest possible total size, which leaves QEMU blocked in a write.
void Snapshot::copy_ahead() {
  constexpr std::uint64_t empty_page_bytes = 9;
  start_migration();
  // QEMU's figures are stale on arrival, so the limit is final only if the next figures are no higher.
  std::optional<std::uint64_t> reached;
  wait_until(
      [&] {
        // QEMU's own count lacks the page that it is writing.
        const std::uint64_t seen = writer_->taken();
        const Json migration = progress();
        if (!migration.contains("ram")) return false;
        const auto figure = [&](const char* name) { return migration["ram"].at(name).get<std::uint64_t>(); };
        const std::uint64_t rest = figure("remaining") / figure("page-size") * empty_page_bytes;
        const std::uint64_t least = std::max(figure("transferred"), seen) + rest;
        if (reached == least) return true;
        reached = writer_->allow(least, rest / 2) ? std::nullopt : std::optional(least);
        return false;
      },
      0ms);
  // The data saved during the pause must fit in the writer's ring, so that it does not wait for the file.
  wait_until([this] { return writer_->has_caught_up(20ms); }, 0ms);
  progress();
}

void Snapshot::expect_hold() { queues_.are_settled(); }

void Snapshot::settle() {
  wait_until([this] { return queues_.are_settled(); }, 0ms);
}

void Snapshot::pause() {
  if (qmp_.has_event("STOP")) throw RunError("it was paused before its turn");
  may_be_paused_ = true;
  qmp_.call("stop");
}

void Snapshot::save_and_resume() {
  disks_.finish();
  wait_until([this] { return disks_.are_finished(); }, 100us);
  if (method_ == SnapshotMethod::precopy) {
    writer_->allow_all();
    wait_until([this] { return qmp_.has_event("MIGRATION completed", 20ms) || is_over(progress()); }, 0ms);
  } else {
    start_migration();
    // Later QEMU releases do not resume a machine that was already paused. Once pages are being sent, the
    // device state has been saved.
    wait_until(
        [this] {
          return qmp_.has_event("RESUME", 2ms) || progress().value("/ram/normal"_json_pointer, 0L) != 0;
        },
        0ms);
  }
  // QEMU refuses "cont" for a moment after a migration ends.
  wait_until([this] { return qmp_.has_event("RESUME") || qmp_.attempt("cont"); }, 100us);
  may_be_paused_ = false;
}

std::uint64_t Snapshot::finish() {
  wait_until(
      [this] {
        const bool is_written = writer_->has_ended(20ms);
        return is_over(progress()) && is_written;
      },
      0ms);
  progress();
  return writer_->bytes();
}

}  // namespace linksmith::shadow::inline clone
