#include "core/yaml/placeholders.h"

#include <gtest/gtest.h>

namespace linksmith {
namespace {

std::optional<std::string> known_value(const Placeholder& placeholder) {
  return placeholder.name == "rate" ? std::optional("{size}") : std::nullopt;
}

TEST(Placeholders, OnlyNamesInBracesAreFilledAndOnlyOnce) {
  EXPECT_EQ(fill_placeholders("{rate}x{rate} {size} {a b} {1} {", known_value),
            "{size}x{size} {size} {a b} {1} {");
  EXPECT_EQ(fill_placeholders("${rate} {{rate}} {{rate} {x: {rate}}", known_value),
            "${rate} {rate} {{size} {x: {size}}");
  EXPECT_EQ(replace_placeholders("${rate} {{rate}} {{end}}", known_value), "${size} {{size}} {{end}}");
}

}  // namespace
}  // namespace linksmith
