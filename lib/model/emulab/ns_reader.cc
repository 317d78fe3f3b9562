#include "model/emulab/ns_reader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/decimal_value.h"
#include "core/parameter_list.h"
#include "core/units.h"
#include "model/emulab/ns_model.h"
#include "model/emulab/ns_sandbox.h"
#include "model/emulab/ns_testbed.h"
#include "model/emulab/ns_text.h"
#include "model/emulab/ns_units.h"

namespace linksmith::inline emulab {
namespace {

// Builds an NsModel from the records that the sandboxed script emitted.
class NsInterpreter {
 public:
  NsInterpreter() { model_.topology.routing = Routing::none; }

  void take(const NsRecord& record, const Place& place) {
    place_ = place;
    const std::string& kind = record.words[0];
    const NsWords words = NsWords(record.words).subspan(1);
    if (kind == "error" || words.empty()) throw InputError(fmt::format("{}", fmt::join(words, " ")));
    if (ran_) {
      if (kind != "ignored") model_.ignored.insert("all after '$ns run'");
    } else if (kind == "testbed") {
      run_testbed_command(model_, words[0], words.subspan(1), place_);
    } else if (kind == "new" && words.size() == 2) {
      model_.by_word[words[0]] = &make(words[1]);
    } else if (kind == "name" && words.size() == 2) {
      assign_name(object(words[0]), words[1]);
    } else if (kind == "call" && words.size() >= 3) {
      NsObject* const result = call(object(words[1]), words[2], words.subspan(3));
      model_.by_word[words[0]] = result != nullptr ? result : &nothing_;
    } else if (kind == "event" && words.size() >= 3) {
      if (words.size() == 3)
        throw InputError(fmt::format("the event does not say what '{}' is to do", words[2]));
      if (words[1] != "swapout")
        object(words[0]).events.push_back(
            {ns_time(words[1]), &object(words[2]), {words.begin() + 3, words.end()}, place_});
    } else if (kind == "default" && words.size() == 3) {
      set_default(words[0], words[1], words[2]);
    } else if (kind == "unsupported") {
      unsupported(words[0]);
    } else {
      model_.ignored.insert(words[0]);
    }
  }

  Topology finish(const std::string& file) {
    Topology topology = model_.finish();
    if (topology.nodes().empty()) throw InputError({file + ":1"}, "the script makes no node");
    if (!model_.ignored.empty()) {
      topology.notes.push_back(fmt::format("{}: ignored, since they do not shape the network: {}", file,
                                           fmt::join(model_.ignored, ", ")));
    }
    note_static_routes(topology);
    std::vector<std::string> left_out;
    left_out.reserve(model_.unsupported.size());
    for (const auto& [what, place] : model_.unsupported)
      left_out.push_back(fmt::format("{} (line {})", what, place.text.substr(file.size() + 1)));
    if (!left_out.empty()) {
      topology.unsupported_features.push_back(
          fmt::format("{}: NOT supported, so the network lacks what they would do, and no run is valid until "
                      "they are removed: {}",
                      file, fmt::join(left_out, ", ")));
    }
    return topology;
  }

 private:
  using Kind = NsObject::Kind;

  static bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
    return std::ranges::count(words, word) != 0;
  }

  NsObject& object(const std::string& word) { return model_.find(word, {}, "object"); }
  NsObject& node(const std::string& word) { return model_.find(word, {Kind::node}, "node"); }
  NsObject& agent(const std::string& word) {
    return model_.find(word, {Kind::agent, Kind::ignored}, "agent");
  }

  // An object has Emulab's default name until the script names it.
  NsObject& add(Kind kind, std::string_view stem) {
    const bool counts = kind == Kind::node || kind == Kind::link || kind == Kind::lan;
    return model_.add(kind, fmt::format("{}{}", stem, counts ? ++count_ : model_.objects.size()), place_);
  }

  // ignore() and unsupported() return a dummy object that accepts any method.
  NsObject* ignore(const std::string& what) {
    model_.ignored.insert(what);
    return &add(Kind::ignored, "object");
  }

  NsObject* unsupported(const std::string& what) {
    if (is_ns_instrumentation(what)) return ignore(what);
    model_.unsupported.emplace(what, place_);
    return &add(Kind::ignored, "object");
  }

  // Sets a class default, which applies to objects that are created afterwards.
  void set_default(const std::string& type, const std::string& variable, const std::string& value) {
    bool known = type == "Application/Traffic/CBR" && default_cbr_.set(variable, value);
    for (auto& [kind, queue] : default_queues_) {
      if (type == "Queue" || type == "Queue/" + kind) known = queue.set(variable, value);
    }
    if (!known)
      unsupported(is_ns_instrumentation(variable) ? variable : fmt::format("{} set {}", type, variable));
  }

  // Arguments are TIME up|down NODE [NODE]. Two nodes select the link between them; one selects all its
  // links.
  void schedule_failure(NsObject& simulator, NsWords arguments) {
    if (!is_among(arguments[1], {"up", "down"}))
      throw InputError(fmt::format("'rtmodel-at' takes up or down, not '{}'", arguments[1]));
    NsObject& first = node(arguments[2]);
    for (NsObject* const network : arguments.size() == 4
                                       ? std::vector{&ns_link_between(model_, arguments[2], arguments[3])}
                                       : first.members) {
      const std::uint32_t up = NsModel::direction_from(first, *network);
      for (const std::uint32_t direction : {up, up ^ 1U})
        simulator.events.push_back(
            {ns_time(arguments[0]), &at_direction(Kind::direction, direction), {arguments[1]}, place_});
    }
  }

  // Dynamic routing would route around a failed link if the topology has a loop; static routes cannot.
  void note_static_routes(const Topology& topology) {
    const auto networks = std::ranges::count(model_.objects, Kind::lan, &NsObject::kind);
    const auto failure = std::ranges::find_if(
        topology.events, [](const ScheduledChange& event) { return event.action.change.values.down; });
    if (topology.routing == Routing::session && failure != topology.events.end() &&
        std::ssize(topology.links) >= std::ssize(topology.nodes()) + networks)
      model_.unsupported.emplace("routing around a link that goes down", failure->action.place);
  }

  NsObject& make(const std::string& type) {
    if (type == "Simulator") return add(Kind::simulator, "simulator");
    if (type == "EventGroup") return add(Kind::group, "group");
    if (type == "Application/Traffic/CBR") {
      NsObject& source = add(Kind::source, "cbr");
      source.cbr = default_cbr_;
      return source;
    }
    if (is_among(type, {"Program", "Disk", "Console", "Custom", "Topography"})) return *ignore(type);
    if (!type.starts_with("Agent/")) return *unsupported(type);
    NsObject& made = add(Kind::agent, "agent");
    made.tcp = type.starts_with("Agent/TCP");
    return made;
  }

  void assign_name(NsObject& named, const std::string& name) {
    if (&named == &nothing_) return;
    const auto [entry, is_new] = model_.by_word.emplace(name, &named);
    const auto in_map = [](const NsObject& each) {
      return each.kind == Kind::node || each.kind == Kind::link || each.kind == Kind::lan;
    };
    if (is_new) named.name = name;
    if (is_new || !in_map(named)) return;
    throw InputError(fmt::format(
        "the name '{0}' is already that of the object made at {1}; in a loop, use an array, as in {0}($i)",
        name, entry->second->place.text));
  }

  NsObject* call(NsObject& target, const std::string& method, NsWords arguments) {
    if (target.kind == Kind::simulator && method == "rtmodel-at") {
      require_form(method, arguments, "TIME UP_OR_DOWN NODE [NODE]");
      return schedule_failure(target, arguments), nullptr;
    }
    if (target.kind == Kind::simulator) return call_simulator(method, arguments);
    if (target.kind == Kind::direction && method == "queue")
      return &at_direction(Kind::queue, target.direction);
    if (target.kind == Kind::queue && method == "set" && arguments.size() == 2) {
      model_.queues[target.direction].place = place_;
      if (!model_.queues[target.direction].set(arguments[0], arguments[1])) unsupported(arguments[0]);
    } else if (target.kind == Kind::source && method == "set" && arguments.size() == 2) {
      if (!target.cbr.set(arguments[0], arguments[1])) unsupported(arguments[0]);
    } else if (target.kind == Kind::source && method == "attach-agent") {
      require_form(method, arguments, "AGENT");
      target.attached_to = &agent(arguments[0]);
    } else if (target.kind == Kind::node && method == "add-route") {
      require_form(method, arguments, "DESTINATION NEXT_HOP");
      target.routes.push_back(
          {&model_.find(arguments[0], {Kind::node, Kind::link, Kind::lan, Kind::direction},
                        "node, link or LAN"),
           &node(arguments[1]), place_});
      if (NsObject*& to = target.routes.back().to; to->kind == Kind::direction) to = to->attached_to;
    } else if (target.kind == Kind::group && method == "add") {
      for (const std::string& word : arguments) target.members.push_back(&object(word));
    } else if ((target.kind == Kind::link || target.kind == Kind::lan) &&
               is_among(method, {"up", "down", "bandwidth", "delay", "plr"})) {
      throw InputError(fmt::format("'{0}' is an event; schedule it, as in: $ns at 0 \"${1} {0} ...\"", method,
                                   target.name));
    } else if (target.kind != Kind::ignored) {
      const std::string& what = method == "set" && !arguments.empty() ? arguments[0] : method;
      // A node's own methods choose its hardware and software.
      return target.kind == Kind::node || is_among(what, {"implemented_by", "mustdelay", "SetTraceParams"})
                 ? ignore(what)
                 : unsupported(what);
    } else {
      return &add(Kind::ignored, "object");
    }
    return nullptr;
  }

  NsObject* call_simulator(const std::string& method, NsWords arguments) {
    const auto form = [&](std::string_view words) { require_form(method, arguments, words); };
    if (method == "node" || method == "nsenode") return &add(Kind::node, "tbnode-n");
    if (method == "duplex-link") return form("NODE NODE BANDWIDTH DELAY QUEUE [...]"), make_link(arguments);
    if (method == "make-lan" || method == "make-cloud")
      return form("NODES BANDWIDTH DELAY [...]"), make_lan(arguments);
    if (method == "link")
      return form("NODE NODE"),
             &direction_of(arguments[0], ns_link_between(model_, arguments[0], arguments[1]));
    if (method == "lanlink")
      return form("LAN NODE"), &direction_of(arguments[1], model_.find(arguments[0], {Kind::lan}, "LAN"));
    if (method == "event-timeline") return &add(Kind::timeline, "timeline");
    if (method == "event-sequence") return &add(Kind::sequence, "sequence");
    if (method == "event-group") return make_group(arguments);
    if (method == "attach-agent") {
      form("NODE AGENT");
      agent(arguments[1]).attached_to = &node(arguments[0]);
    } else if (method == "connect") {
      form("AGENT AGENT");
      object(arguments[0]).peer = &object(arguments[1]);
      object(arguments[1]).peer = &object(arguments[0]);
    } else if (method == "queue-limit") {
      form("NODE NODE PACKETS");
      model_.queues[direction_between(arguments)].set("limit_", arguments[2]);
    } else if (method == "cost") {
      form("NODE NODE COST");
      set_cost(direction_between(arguments), arguments[2]);
    } else if (method == "rtproto") {
      form("PROTOCOL [...]");
      set_routing(arguments[0]);
    } else if (method == "bridge") {
      throw InputError("a node cannot be a bridge; join its neighbours with a link or a LAN");
    } else if (method == "run") {
      ran_ = true;
    } else {
      const bool known = is_among(method, {"blockstore", "make-san", "make-path", "make-portinvlan",
                                           "node-config", "color", "duplex-link-op", "set"});
      return known ? ignore(method) : unsupported(method);
    }
    return nullptr;
  }

  std::uint32_t direction_between(NsWords nodes) {
    return NsModel::direction_from(node(nodes[0]), ns_link_between(model_, nodes[0], nodes[1]));
  }

  NsObject& at_direction(Kind kind, std::uint32_t direction) {
    NsObject& made = add(kind, kind == Kind::queue ? "queue" : "direction");
    made.direction = direction;
    return made;
  }

  NsObject& direction_of(const std::string& from, NsObject& network) {
    NsObject& made = at_direction(Kind::direction, NsModel::direction_from(node(from), network));
    made.attached_to = &network;
    return made;
  }

  void set_cost(std::uint32_t direction, const std::string& text) {
    const double cost = parse_number(text);
    require_range(cost >= 1 && cost <= 65535 && cost == std::floor(cost), text,
                  "a cost is a whole number from 1 to 65535");
    model_.topology.links[direction / 2].costs[direction % 2] = static_cast<std::uint32_t>(cost);
  }

  void set_routing(const std::string& protocol) {
    const std::string name = lowered(protocol);
    if (name.starts_with("static")) {
      model_.topology.routing = Routing::computed;
    } else if (is_among(name, {"session", "ospf", "manual"})) {
      model_.topology.routing = name == "manual" ? Routing::manual : Routing::session;
    } else {
      unsupported("rtproto " + protocol);
    }
  }

  // Splits a Tcl list into words, flattening nested lists.
  static std::vector<std::string> items_of(std::string list) {
    std::ranges::replace_if(list, [](char c) { return c == '{' || c == '}'; }, ' ');
    return split_words(list);
  }

  NsObject& add_network(Kind kind, std::string_view stem, NsWords members) {
    NsObject& network = add(kind, stem);
    network.direction = static_cast<std::uint32_t>(model_.queues.size());
    for (const std::string& word : members) {
      NsObject& member = node(word);
      if (!member.members.empty() && member.members.back() == &network) {
        throw InputError(fmt::format(fmt::runtime(kind == Kind::link ? "a link cannot join '{}' to itself"
                                                                     : "'{}' is a member of the LAN twice"),
                                     member.name));
      }
      network.members.push_back(&member);
      member.members.push_back(&network);
    }
    return network;
  }

  void add_link(bool in_lan, BitRate rate, std::array<Duration, 2> delays, const NsQueue& queue) {
    check_link_count(model_.topology.links.size() + 1, place_);
    Link& link = model_.topology.links.emplace_back(Link{"", place_, {}, {}, {}, in_lan});
    for (std::size_t side = 0; side < 2; ++side) {
      link.directions[side].rate = rate;
      link.directions[side].delay = delays[side];
      model_.queues.emplace_back(queue).place = place_;
    }
  }

  NsObject* make_link(NsWords arguments) {
    // A link to an ignored object, such as a block store, is ignored too.
    for (const std::string& end : arguments.first(2)) {
      if (model_.find(end, {Kind::node, Kind::ignored}, "node").kind == Kind::ignored)
        return ignore(fmt::format("the link to '{}'", object(end).name));
    }
    NsObject& link = add_network(Kind::link, "tblink-l", arguments.first(2));
    const std::string& type = arguments[4];
    const bool is_red = type == "RED" || type == "GRED";
    NsQueue queue = default_queues_.at(is_red ? "RED" : "DropTail");
    queue.variables["red_"] = is_red ? 1 : 0;
    if (type == "GRED") queue.variables["gentle_"] = 1;
    if (!is_among(type, {"RED", "GRED", "DropTail"})) unsupported("the queue " + type);
    if (arguments.size() > 5) unsupported("duplex-link ... " + arguments[5]);
    add_link(false, ns_rate(arguments[2]), {ns_delay(arguments[3]), ns_delay(arguments[3])}, queue);
    return &link;
  }

  NsObject* make_lan(NsWords arguments) {
    NsObject& lan = add_network(Kind::lan, "tblan-lan", items_of(arguments[0]));
    if (lan.members.empty()) throw InputError("the LAN has no members");
    if (arguments.size() > 3 && arguments[3] != "DropTail") unsupported("make-lan ... " + arguments[3]);
    const Duration delay = ns_delay(arguments[2]);
    for (std::size_t i = 0; i < lan.members.size(); ++i)
      add_link(true, ns_rate(arguments[1]), {delay - delay / 2, delay / 2}, default_queues_.at("DropTail"));
    return &lan;
  }

  NsObject* make_group(NsWords arguments) {
    NsObject& group = add(Kind::group, "group");
    for (const std::string& word : items_of(arguments.empty() ? "" : arguments[0]))
      group.members.push_back(&object(word));
    return &group;
  }

  NsModel model_;
  NsObject nothing_{Kind::ignored, "nothing", {}};  // result of a method that creates no object
  std::map<std::string, NsQueue> default_queues_{{"DropTail", {}}, {"RED", {}}};
  NsCbrParams default_cbr_;
  Place place_;
  std::size_t count_ = 0;
  bool ran_ = false;
};

}  // namespace

Topology read_ns_topology(const std::string& text, const std::filesystem::path& path) {
  if (text.find('\0') != std::string::npos)
    throw InputError({path.string() + ":1"}, "it is not plain text; if it is UTF-16, save it as UTF-8");
  NsInterpreter interpreter;
  for (const NsRecord& record : run_ns_script(without_trailing_blanks(text))) {
    const Place place{fmt::format("{}:{}", path.string(), record.line)};
    at_place(place, [&] {
      try {
        interpreter.take(record, place);
      } catch (const InputError& error) {
        throw InputError(error.what() + tcl_hint(text, record.line));
      }
    });
  }
  return interpreter.finish(path.string());
}

}  // namespace linksmith::inline emulab
