// The value of one of QEMU's options, such as "tap,id=inside,ifname=tap0", or the same as JSON.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace linksmith::shadow::inline clone {

class QemuOptions {
 public:
  // If the first part has no name, it gets the name `implied`.
  QemuOptions(const std::string& text, std::string_view implied);

  // Empty if there is no such part.
  std::string operator[](std::string_view name) const;
  // Whether the part exists, or a nested one such as "file.filename" for "file".
  bool has(const std::string& name) const;
  void set(const std::string& name, const std::string& value);
  // The parts with these names, each as ",name=value".
  std::string only(std::initializer_list<std::string_view> names) const;
  std::string text() const;

 private:
  std::vector<std::pair<std::string, std::string>> parts_;
};

}  // namespace linksmith::shadow::inline clone
