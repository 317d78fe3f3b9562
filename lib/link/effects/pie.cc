#include "link/effects/pie.h"

#include <fmt/format.h>

#include "core/units.h"

namespace linksmith::effects {
namespace {

void read_pie(const ParameterList& parameters, Aqm& aqm) {
  aqm.target = parameters.read("target", read_positive_time).value_or(std::chrono::milliseconds(15));
  aqm.interval = parameters.read("interval", read_positive_time).value_or(std::chrono::milliseconds(15));
  aqm.burst = parameters.read("burst", parse_delay).value_or(aqm.burst);
  aqm.alpha = parameters.read("alpha", parse_number).value_or(aqm.alpha);
  aqm.beta = parameters.read("beta", parse_number).value_or(aqm.beta);
}

std::string write_pie(const Aqm& aqm) {
  return fmt::format(" target {} interval {} burst {} alpha {} beta {}", to_text(aqm.target),
                     to_text(aqm.interval), to_text(aqm.burst), aqm.alpha, aqm.beta);
}

}  // namespace

const Registered<DisciplineKind> pie(40, {"pie", "target interval burst alpha beta", "",
                                          "pie target 100us interval 100us burst 1ms alpha 50 beta 500",
                                          read_pie, write_pie, pipeline::make_discipline<Pie>, true, true});

}  // namespace linksmith::effects
