#include "command_line.h"

#include <fmt/format.h>
#include <fmt/ostream.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <boost/program_options/value_semantic.hpp>

#include "core/spelling.h"

namespace linksmith {
namespace {

namespace po = boost::program_options;

constexpr unsigned help_width = 100;

po::value_semantic* semantic_of(CommandLine::Takes takes, const std::string& value_name) {
  if (takes == CommandLine::Takes::nothing) return new po::untyped_value(true);
  auto* const value = po::value<std::string>()->value_name(value_name);
  return takes == CommandLine::Takes::optional_value ? value->implicit_value("true", "") : value;
}

}  // namespace

CommandLine::CommandLine(Usage usage) : usage_(usage) {}

void CommandLine::add(std::string_view name, Takes takes, std::string_view value_name,
                      std::string_view help) {
  options_.push_back({std::string(name.substr(0, name.find(','))), std::string(name), takes,
                      std::string(value_name), std::string(help)});
}

bool CommandLine::parse(Arguments arguments, std::size_t most_operands) {
  flag("help,h", "show this help");
  po::options_description described("Options", help_width);
  for (const Option& option : options_) {
    described.add_options()(option.declared_as.c_str(), semantic_of(option.takes, option.value_name),
                            option.help.c_str());
  }
  std::vector<po::option> given;
  try {
    // Abbreviations are off, so that adding an option cannot break an existing script.
    given = po::command_line_parser({arguments.begin(), arguments.end()})
                .options(described)
                .style(po::command_line_style::unix_style ^ po::command_line_style::allow_guessing)
                .allow_unregistered()
                .run()
                .options;
  } catch (const po::error& error) {
    refuse(error.what());
  }
  for (const po::option& option : given) {
    if (option.position_key >= 0) {
      operands_.push_back(option.value.empty() ? "" : option.value.front());
    } else {
      take(option.string_key, option.value);
    }
  }
  if (has("help")) {
    fmt::print("Usage: linksmith {} {}\n\n{}\n\n{}\nExample:\n  {}\n", usage_.command, usage_.synopsis,
               usage_.summary, fmt::streamed(described), usage_.example);
    return false;
  }
  if (operands_.size() > most_operands)
    refuse(fmt::format("unexpected argument '{}'", operands_[most_operands]));
  return true;
}

void CommandLine::take(const std::string& name, const std::vector<std::string>& values) {
  const auto option = std::ranges::find(options_, name, &Option::name);
  if (option == options_.end()) {
    std::vector<std::string_view> names;
    names.reserve(options_.size());
    for (const Option& known : options_) names.emplace_back(known.name);
    const std::optional<std::string_view> nearest = nearest_word(name, names);
    const std::string remark(remark_on_false_friend(name, names));
    refuse(
        fmt::format("unknown option '{}{}'{}", name.starts_with('-') ? "" : "--", name,
                    nearest && remark.empty() ? fmt::format("; the nearest is '--{}'", *nearest) : remark));
  }
  if (!option->values.empty() && option->takes != Takes::many_values && option->takes != Takes::nothing) {
    refuse(fmt::format("--{} is given twice", name));
  }
  if (!values.empty() && values.front().starts_with("--") &&
      std::ranges::count(options_, values.front().substr(2), &Option::name) != 0) {
    refuse(fmt::format("--{} needs a value before {}", name, values.front()));
  }
  option->values.push_back(values.empty() ? "true" : values.front());
}

const std::vector<std::string>& CommandLine::values(std::string_view name) const {
  static const std::vector<std::string> none;
  const auto option = std::ranges::find(options_, name, &Option::name);
  return option == options_.end() ? none : option->values;
}

const std::string& CommandLine::required(std::string_view name) const {
  if (!has(name)) refuse(fmt::format("--{} is missing", name));
  return values(name).front();
}

const std::string& CommandLine::operand(std::string_view what) const {
  if (operands_.empty()) refuse(fmt::format("the {} is missing", what));
  return operands_.front();
}

void CommandLine::refuse(std::string_view why) const {
  throw InputError(fmt::format("{} (see 'linksmith {} --help')", why, usage_.command));
}

std::string flag_name(std::string_view key) {
  std::string name(key);
  std::ranges::replace(name, '_', '-');
  return name;
}

// NOLINTNEXTLINE(misc-no-recursion): "help WORDS" is "WORDS --help"
int dispatch(const Usage& group, std::span<const Subcommand> subcommands, Arguments arguments) {
  const std::string parent = group.command.empty() ? "linksmith" : fmt::format("linksmith {}", group.command);
  if (arguments.size() > 1 && arguments.front() == "help") {
    std::vector<std::string> words(arguments.begin() + 1, std::ranges::find(arguments, "--"));
    words.emplace_back("--help");
    return dispatch(group, subcommands, words);
  }
  std::vector<std::string_view> names;
  for (const Subcommand& subcommand : subcommands) {
    if (!arguments.empty() && arguments.front() == subcommand.name)
      return subcommand.run(arguments.subspan(1));
    names.push_back(subcommand.name);
  }
  if (arguments.empty()) {
    throw InputError(fmt::format("give a command: {} (see '{} --help')", fmt::join(names, ", "), parent));
  }
  if (arguments.front() != "--help" && arguments.front() != "-h" && arguments.front() != "help") {
    throw InputError(fmt::format("unknown command '{}'{} (see '{} --help')", arguments.front(),
                                 suggestion(arguments.front(), names), parent));
  }
  fmt::print("Usage: {} {}\n\n{}\n\nCommands:\n", parent, group.synopsis, group.summary);
  for (const Subcommand& subcommand : subcommands)
    fmt::print("  {:10}{}\n", subcommand.name, subcommand.summary);
  fmt::print("\n'{} COMMAND --help' gives a command's options.\n\nExample:\n  {}\n", parent, group.example);
  return 0;
}

}  // namespace linksmith
