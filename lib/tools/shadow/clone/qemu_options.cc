#include "tools/shadow/clone/qemu_options.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "runtime/lab/qemu_command.h"

namespace linksmith::shadow::inline clone {

QemuOptions::QemuOptions(const std::string& text, std::string_view implied) {
  if (text.starts_with('{')) {
    const auto flat = nlohmann::ordered_json::parse(text).flatten();
    for (const auto& [pointer, value] : flat.items()) {
      std::string name = pointer.substr(1);
      std::ranges::replace(name, '/', '.');
      set(name, value.is_string() ? value.get<std::string>()
                : value == true   ? "on"
                : value == false  ? "off"
                                  : value.dump());
    }
    return;
  }
  for (std::size_t at = 0; at < text.size(); ++at) {
    std::string part;
    for (; at < text.size() && (text[at] != ',' || text[at + 1] == ','); at += text[at] == ',' ? 2U : 1U)
      part += text[at];
    const std::size_t equals = part.find('=');
    if (equals != std::string::npos) {
      set(part.substr(0, equals), part.substr(equals + 1));
    } else if (parts_.empty()) {
      set(std::string(implied), part);
    } else {
      set(part, "on");
    }
  }
}

std::string QemuOptions::operator[](std::string_view name) const {
  const auto part =
      std::ranges::find(parts_, name, [](const auto& each) { return std::string_view(each.first); });
  return part == parts_.end() ? "" : part->second;
}

bool QemuOptions::has(const std::string& name) const {
  return std::ranges::any_of(
      parts_, [&](const auto& part) { return part.first == name || part.first.starts_with(name + '.'); });
}

void QemuOptions::set(const std::string& name, const std::string& value) {
  std::erase_if(parts_, [&](const auto& part) { return part.first == name; });
  parts_.emplace_back(name, value);
}

std::string QemuOptions::only(std::initializer_list<std::string_view> names) const {
  std::string text;
  for (const auto& [name, value] : parts_) {
    if (std::ranges::count(names, name) != 0) text += ',' + name + '=' + qemu_value(value);
  }
  return text;
}

std::string QemuOptions::text() const {
  std::string text;
  for (const auto& [name, value] : parts_) text += (text.empty() ? "" : ",") + name + '=' + qemu_value(value);
  return text;
}

}  // namespace linksmith::shadow::inline clone
