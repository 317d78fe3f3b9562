#include "core/spelling.h"
#include "report/json.h"
#include "tools/shadow/results.h"

namespace linksmith::shadow {
namespace {

Json names_in(const Path& path, const Plan& plan) {
  Json names = Json::array();
  for (const FunctionId function : path) names.push_back(plan.functions[function].name);
  return names;
}

Json json_of_key(const FlowKey& key) {
  const std::string text = to_text(key);
  const bool has_ports = key.protocol == IPPROTO_TCP || key.protocol == IPPROTO_UDP;
  return {{"protocol", text.substr(0, text.find(' '))},
          {"source", to_text(source_of(key))},
          {"source_port", has_ports ? Json(key.source_port) : Json()},
          {"destination", to_text(destination_of(key))},
          {"destination_port", has_ports ? Json(key.destination_port) : Json()}};
}

Json json_of_fate(const Fate& fate, const Flow& flow, Deployment deployment, const Plan& plan) {
  Json rewrites = Json::array();
  for (const auto& [function, key] : flow.in(deployment).rewrites)
    rewrites.push_back({{"function", plan.functions[function].name}, {"to", json_of_key(key)}});
  return {{"path", names_in(fate.path, plan)},
          {"fate", name_of(fate.kind, fate_names)},
          {"at", plan.functions[fate.at].name},
          {"rewrites", rewrites}};
}

Json json_of_mix(const MixFigures& mix) {
  Json kinds;
  for (std::size_t kind = 0; kind < mix.kinds.size(); ++kind) {
    const auto& [flows, packets, bytes] = mix.kinds[kind];
    kinds[std::string(profile_kind_names[kind])] = {
        {"flows", flows}, {"packets", packets}, {"bytes", std::llround(bytes)}};
  }
  return kinds;
}

Json json_of_functions(const Results& results) {
  const Plan& plan = results.setup->plan;
  Json functions = Json::array();
  for (FunctionId function = 0; function < plan.functions.size(); ++function) {
    Json& own = functions.emplace_back(
        Json{{"name", plan.functions[function].name}, {"state", results.state_of(function)}});
    if (const auto figures = std::ranges::find(results.clone_figures, function, &CloneFigures::function);
        figures != results.clone_figures.end()) {
      own.update({{"paused_s", to_seconds(figures->paused)},
                  {"held_s", to_seconds(figures->held)},
                  {"held_frames", figures->held_frames},
                  {"snapshot_bytes", figures->snapshot_bytes}});
    }
    const auto add = [&](const char* key, const std::vector<Command>& commands,
                         const std::vector<CommandResult>& outcomes) {
      for (std::size_t i = 0; i < outcomes.size(); ++i) {
        if (commands[i].function == function)
          own[key] = {
              {"command", commands[i].words}, {"status", outcomes[i].status}, {"output", outcomes[i].output}};
      }
    };
    add("change", plan.changes, results.changes);
    add("inspection", plan.inspections, results.inspections);
  }
  return functions;
}

Json json_of_policies(const Results& results) {
  Json policies = Json::array();
  for (std::size_t policy = 0; const PolicyCounts& counts : results.findings.policies) {
    using enum PolicyResult::Kind;
    Json& own = policies.emplace_back(Json{{"name", results.setup->plan.policies[policy].name},
                                           {"verdict", results.verdict_on(policy)},
                                           {"mirrored", counts.from(false)},
                                           {"synthetic", counts.from(true)},
                                           {"held", counts.of(held)},
                                           {"violated", counts.of(violated)},
                                           {"unclear", counts.of(unclear)}});
    if (const std::string unexercised_reason = results.why_unexercised(policy++); !unexercised_reason.empty())
      own["reason"] = unexercised_reason;
  }
  return policies;
}

Json json_of_violation(const Violation& violation, const ShadowSetup& setup) {
  const Flow& flow = *violation.flow;
  Json frames = Json::array();
  for (const Sample& sample : flow.samples) frames.push_back(where_seen(sample, setup));
  return {{"policy", setup.plan.policies[violation.policy].name},
          {"function", setup.plan.functions[violation.policy_result.function].name},
          {"deed", violation.policy_result.action},
          {"flow", json_of_key(flow.key)},
          {"synthetic", flow.source == Flow::Source::generator},
          {"observed", json_of_fate(violation.fate, flow, Deployment::shadow, setup.plan)},
          {"notes", notes_on(violation, setup)},
          {"capture", capture_of(violation).string()},
          {"frames", frames}};
}

}  // namespace

std::string results_as_json(const Results& results) {
  const Plan& plan = results.setup->plan;
  const TrafficFigures& traffic = results.traffic;
  Json violations = Json::array();
  for (const auto& [number, violation] : results.findings.violations)
    violations.push_back(json_of_violation(violation, *results.setup));
  Json differences = Json::array();
  for (const auto& [number, each] : results.findings.differences) {
    differences.push_back(
        {{"flow", json_of_key(each.flow->key)},
         {"production", json_of_fate(each.production, *each.flow, Deployment::production, plan)},
         {"shadow", json_of_fate(each.shadow, *each.flow, Deployment::shadow, plan)}});
  }
  Json document{{"version", json_version},
                {"verdict", name_of(results.verdict(), shadow_verdict_names)},
                {"valid", results.valid},
                {"interrupted", results.interrupted},
                {"warnings", results.warnings},
                {"network", results.network},
                {"seed", plan.seed},
                {"clone",
                 {{"duration_s", to_seconds(results.clone_time)},
                  {"method", plan.method},
                  {"coordinated", plan.coordinated},
                  {"copies", traffic.copies},
                  {"inconsistent", traffic.inconsistent}}},
                {"functions", json_of_functions(results)},
                {"traffic",
                 {{"mirrored_flows", traffic.mirrored_flows},
                  {"mirrored_frames", traffic.mirrored_frames},
                  {"mirrored_s", to_seconds(traffic.mirrored_for)},
                  {"lag_s", to_seconds(traffic.lag)},
                  {"synthetic_flows", traffic.made.flows()},
                  {"synthetic_s", to_seconds(traffic.synthetic_for)},
                  {"scale", plan.scale},
                  {"flows_without_policy", results.findings.without_policy},
                  {"flows_unsettled", results.findings.unsettled},
                  {"learnt_mix", json_of_mix(traffic.learnt)},
                  {"synthetic_mix", json_of_mix(traffic.made)}}},
                {"policies", json_of_policies(results)},
                {"violations", violations},
                {"different_flows", results.findings.difference_count},
                {"differences", differences}};
  document.update(provenance(results.topology, default_mtu, plan.inputs));
  return json_text(document);
}

}  // namespace linksmith::shadow
