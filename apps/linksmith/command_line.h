// One subcommand's options: declares them, parses them, and prints their help.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"

namespace linksmith {

using Arguments = std::span<const std::string>;

struct Usage {
  std::string_view command;   // such as "pattern show"
  std::string_view synopsis;  // what follows the command
  std::string_view summary;
  std::string_view example;
};

class CommandLine {
 public:
  enum class Takes { nothing, one_value, many_values, optional_value };

  explicit CommandLine(Usage usage);

  // `name` is "rate", or with a short form "out,o".
  void add(std::string_view name, Takes takes, std::string_view value_name, std::string_view help);
  void flag(std::string_view name, std::string_view help) { add(name, Takes::nothing, "", help); }
  void option(std::string_view name, std::string_view value_name, std::string_view help) {
    add(name, Takes::one_value, value_name, help);
  }

  // Returns false if it printed the help instead. Throws InputError for bad usage.
  [[nodiscard]] bool parse(Arguments arguments, std::size_t most_operands);

  bool has(std::string_view name) const { return !values(name).empty(); }
  const std::vector<std::string>& values(std::string_view name) const;
  const std::vector<std::string>& operands() const noexcept { return operands_; }
  // These throw an InputError if the option or the operand is missing.
  const std::string& required(std::string_view name) const;
  const std::string& operand(std::string_view what) const;

  // Parses the option's value with `parser`, and prefixes any error with the option's name.
  template <class Parser>
  auto read(std::string_view name, Parser parser) const -> std::optional<decltype(parser(std::string()))> {
    if (!has(name)) return std::nullopt;
    return at_place(place_of(name), [&] { return parser(required(name)); });
  }

  static Place place_of(std::string_view name) { return {"--" + std::string(name)}; }
  [[noreturn]] void refuse(std::string_view why) const;

 private:
  struct Option {
    std::string name;
    std::string declared_as;
    Takes takes;
    std::string value_name;
    std::string help;
    std::vector<std::string> values{};
  };

  void take(const std::string& name, const std::vector<std::string>& values);

  Usage usage_;
  std::vector<Option> options_;
  std::vector<std::string> operands_;
};

// "-" stands for standard output.
inline std::string output_path(const std::string& given) { return given == "-" ? "/dev/stdout" : given; }

// The flag name for a YAML key, without the leading dashes: "at_file" becomes "at-file".
std::string flag_name(std::string_view key);

struct Subcommand {
  std::string_view name;
  std::string_view summary;
  int (*run)(Arguments);
};

// Runs the subcommand that the first argument names, or lists them all for --help.
int dispatch(const Usage& group, std::span<const Subcommand> subcommands, Arguments arguments);

}  // namespace linksmith
