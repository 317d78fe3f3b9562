#include "link/effects/cell.h"

#include <fmt/format.h>

#include "core/decimal_value.h"
#include "core/parameter_list.h"
#include "core/units.h"
#include "link/effects/descriptor.h"

namespace linksmith::effects {
namespace {

Cells read_cells(std::string_view text) {
  if (is_none(text)) return {};
  const ParameterList parameters(text, {"size", "overhead"});
  if (!parameters.has("size")) throw InputError("the size is missing; write cells such as '48 overhead 5'");
  const auto size = [](std::string_view given) {
    return read_size(given, 8, 16000, "it runs from 8 to 16000 bytes");
  };
  const Cells cells{static_cast<std::uint32_t>(*parameters.read("size", size)),
                    parameters.read("overhead", read_overhead).value_or(0)};
  if (static_cast<std::int32_t>(cells.size) + cells.overhead < 1)
    throw InputError("the overhead leaves nothing of a cell");
  return cells;
}

std::string write_cells(Cells cells) {
  return cells.size == 0 ? "none" : fmt::format("{} overhead {}", cells.size, cells.overhead);
}

}  // namespace

const Key cell_key(50, {"cell",
                        "CELLS",
                        R"(charge whole cells, such as "48 overhead 5" for ATM)",
                        {"parts", "Charges whole cells, as ATM does.", R"({"examples": ["48 overhead 5"]})"},
                        member<&Conditions::cell, read_cells, write_cells>,
                        true,
                        "48 overhead 5",
                        Scope::queue});

}  // namespace linksmith::effects
