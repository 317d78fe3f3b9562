// Turns what an NS script scheduled into a topology's events and traffic.
#include <fmt/format.h>

#include <algorithm>

#include "model/emulab/ns_model.h"
#include "model/emulab/ns_units.h"
#include "model/topology/keys.h"

namespace linksmith::inline emulab {
namespace {

class NsSchedule {
 public:
  explicit NsSchedule(NsModel& model) : model_(model) {}

  void make() {
    for (NsObject& object : model_.objects) {
      if (object.kind == Kind::source) add_source(object);
      if (object.kind == Kind::simulator) run(object, {}, 0);
    }
    // Queues and sources are stateful, so events must be applied in time order.
    std::ranges::stable_sort(events_, {}, &NsObject::Event::at);
    for (const NsObject::Event& event : events_) {
      try {
        if (model_.topology.events.size() > most_scheduled_changes) break;  // complete() reports this
        if (take(event)) continue;
        const std::string what = fmt::format("the event '{}'", event.words[0]);
        if (event.target->kind == Kind::ignored || is_ns_instrumentation(event.words[0])) {
          model_.ignored.insert(what);
        } else {
          model_.unsupported.emplace(what, event.place);
        }
      } catch (const Error& error) {
        if (error.placed()) throw;
        throw InputError(event.place, error.what());
      }
    }
  }

 private:
  using Kind = NsObject::Kind;

  void add_source(const NsObject& object) {
    const NsObject* const agent = object.attached_to;
    if (agent == nullptr || agent->attached_to == nullptr || agent->peer == nullptr ||
        agent->peer->attached_to == nullptr) {
      throw InputError(object.place,
                       fmt::format("'{}' sends nowhere: attach it to an agent, attach that and a sink to "
                                   "nodes, and connect the two",
                                   object.name));
    }
    sources_.emplace(&object, model_.topology.traffic.size());
    model_.topology.traffic.push_back({object.name, object.place, agent->attached_to->name,
                                       agent->peer->attached_to->name, agent->tcp, object.cbr.size,
                                       at_place(object.place, [&] { return object.cbr.interval(); }), false});
  }

  // Returns the time of `owner`'s last event. In a sequence, each step starts when the previous one ends.
  // NOLINTNEXTLINE(misc-no-recursion): bounded by depth
  Duration run(const NsObject& owner, Duration start, int depth) {
    Duration end = start;
    for (NsObject::Event event : owner.events) {
      event.at = owner.kind == Kind::sequence ? end : start + event.at;
      end = std::max(end, expand(event, depth));
    }
    return end;
  }

  // NOLINTNEXTLINE(misc-no-recursion): bounded by depth
  Duration expand(NsObject::Event event, int depth) {
    constexpr int deepest = 16;
    constexpr std::size_t most_steps = 200'000;
    if (depth > deepest || ++steps_ > most_steps)
      throw InputError(event.place,
                       "timelines, sequences or groups start each other in a circle, or too often");
    const NsObject& target = *event.target;
    const std::string& method = event.words[0];
    if ((target.kind == Kind::timeline || target.kind == Kind::sequence) &&
        (method == "start" || method == "run")) {
      const Duration end = run(target, event.at, depth + 1);
      return method == "run" ? end : event.at;
    }
    if (target.kind != Kind::group) return events_.emplace_back(std::move(event)).at;
    for (NsObject* const member : target.members) {
      event.target = member;
      expand(event, depth + 1);
    }
    return event.at;
  }

  // Returns false for an event that has no equivalent in linksmith.
  bool take(const NsObject::Event& event) {
    const NsObject& target = *event.target;
    if (target.kind == Kind::link || target.kind == Kind::lan) return change_network(event);
    if (target.kind == Kind::source) return change_source(event);
    if (target.kind == Kind::direction && (event.words[0] == "up" || event.words[0] == "down")) {
      Change change{.keys = {effects::named("state").key()}};
      change.values.down = event.words[0] == "down";
      change_direction(event, target.direction, std::move(change));
      return true;
    }
    if (target.kind == Kind::simulator && event.words[0] == "reset-lans") {
      for (std::uint32_t direction = 0; direction < model_.queues.size(); ++direction)
        reset(event, direction);
      return true;
    }
    if (target.kind != Kind::queue || event.words[0] != "set") return false;
    require_form("set", NsWords(event.words).subspan(1), "VARIABLE VALUE");
    NsQueue& queue = model_.queues[target.direction];
    queue.place = event.place;
    if (!queue.set(event.words[1], event.words[2])) return false;
    change_direction(event, target.direction, queue.change());
    return true;
  }

  void change_direction(const NsObject::Event& event, std::uint32_t direction, Change change) {
    model_.topology.events.push_back(
        {event.at,
         {std::nullopt, model_.topology.links[direction / 2].id(), static_cast<Action::Sides>(direction % 2),
          std::move(change), event.place}});
  }

  void reset(const NsObject::Event& event, std::uint32_t direction) {
    model_.queues[direction] = first_queues_[direction];
    Change change{model_.topology.shaping_at(direction)};
    for (const std::string_view name : {"rate", "delay", "loss", "state", "queue", "aqm", "ecn"})
      change.keys.push_back(effects::named(name).key());
    change_direction(event, direction, std::move(change));
  }

  bool change_network(const NsObject::Event& event) {
    const NsObject& network = *event.target;
    const std::string& method = event.words[0];
    const NsWords arguments = NsWords(event.words).subspan(1);
    Change change;
    const auto set = [&](std::string_view key, std::string_view form) -> Conditions& {
      require_form(method, arguments, form);
      if (arguments.size() == 2 && arguments[1] != "duplex")
        throw InputError(fmt::format("an event changes both directions, so it cannot be '{}'", arguments[1]));
      change.keys.push_back(effects::named(key).key());
      return change.values;
    };
    if (method == "up" || method == "down") {
      set("state", "").down = method == "down";
    } else if (method == "bandwidth") {
      Conditions& keys = set("rate", "BANDWIDTH [duplex]");
      keys.rate = ns_rate(arguments[0]);
    } else if (method == "delay") {
      Conditions& keys = set("delay", "DELAY [duplex]");
      keys.delay = ns_delay(arguments[0]);
    } else if (method == "plr") {
      Conditions& keys = set("loss", "LOSS [duplex]");
      keys.loss.share = ns_loss(arguments[0]);
    } else if (method == "reset") {
      const std::size_t count = network.kind == Kind::lan ? 2 * network.members.size() : 2;
      for (std::uint32_t i = 0; i < count; ++i) reset(event, network.direction + i);
      return true;
    } else if (method == "trace" || method == "create" || method == "clear") {
      return false;
    } else {
      throw InputError(
          fmt::format("a link has no event '{}'; it has up, down, bandwidth, delay, plr and reset", method));
    }
    model_.topology.events.push_back(
        {event.at, {std::nullopt, network.name, std::nullopt, change, event.place}});
    return true;
  }

  bool change_source(const NsObject::Event& event) {
    const std::string& method = event.words[0];
    TrafficSource::Step step{event.at};
    if (method == "set") {
      require_form(method, NsWords(event.words).subspan(1), "VARIABLE VALUE");
      NsCbrParams& cbr = event.target->cbr;
      if (event.words[1] == "rate_") cbr.given_interval = {};
      if (!cbr.set(event.words[1], event.words[2])) return false;
      step.size = cbr.size;
      step.interval = cbr.interval();
    } else if (method == "start" || method == "stop" || method == "reset") {
      step.running = method == "start";
    } else {
      throw InputError(fmt::format("a source has no event '{}'; it has start, stop and set", method));
    }
    model_.topology.traffic[sources_.at(event.target)].steps.push_back(step);
    return true;
  }

  NsModel& model_;
  const std::vector<NsQueue> first_queues_ = model_.queues;
  std::map<const NsObject*, std::size_t> sources_;
  std::vector<NsObject::Event> events_;
  std::size_t steps_ = 0;
};

}  // namespace

void schedule_ns_events(NsModel& model) { NsSchedule(model).make(); }

}  // namespace linksmith::inline emulab
