#include "model/emulab/ns_sandbox.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <tcl.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/erase.hpp>
#include <csignal>
#include <span>

#include "core/descriptor.h"
#include "core/error.h"
#include "core/files/input_file.h"
#include "core/machine.h"
#include "core/process/child_process.h"
#include "core/units.h"
#include "ns_language.h"

namespace linksmith::inline emulab {
namespace {

constexpr unsigned most_script_seconds = 5;
constexpr std::uint64_t most_script_memory = 256 * mebibyte;
constexpr std::uint64_t most_record_bytes = 32 * mebibyte;

std::string limit_message(std::string_view limit) {
  if (limit == "time")
    return fmt::format("the script ran for over {} s; is there a loop without end?", most_script_seconds);
  if (limit == "size")
    return fmt::format("the script's commands come to over {}", rounded_bytes(most_record_bytes));
  return fmt::format("the script needs over {} of memory", rounded_bytes(most_script_memory));
}

// Runs in the child process. Its state is static because Tcl's panic handler and signal handlers take no
// context argument.
class Sandbox {
 public:
  [[noreturn]] static void run(const std::string& text, int records) {
    script = &text;
    output = records;
    const int copy = memfd_create("script", 0);
    if (write(copy, text.data(), text.size()) != std::ssize(text)) fail(1, "the script cannot be copied");
    std::array<char*, 1> no_variables{};
    environ = no_variables.data();
    Tcl_FindExecutable(nullptr);
    Tcl_Interp* const tcl = Tcl_CreateInterp();
    // Tcl tracks line numbers only under `source`, so save that command before Tcl_MakeSafe() hides it.
    Tcl_CmdInfo source{};
    Tcl_GetCommandInfo(tcl, "source", &source);
    Tcl_MakeSafe(tcl);
    Tcl_CreateObjCommand(tcl, "::linksmith::emit", emit_command, nullptr, nullptr);
    Tcl_CreateObjCommand(
        tcl, "::exit", [](void*, Tcl_Interp*, int, Tcl_Obj* const*) -> int { _exit(0); }, nullptr, nullptr);
    if (Tcl_EvalEx(tcl, ns_language, -1, TCL_EVAL_GLOBAL) != TCL_OK) fail(1, Tcl_GetStringResult(tcl));
    set_limits(tcl);
    std::vector<Tcl_Obj*> words;
    for (const std::string& word :
         std::vector<std::string>{"source", "-encoding", "utf-8", fmt::format("/proc/self/fd/{}", copy)})
      words.push_back(Tcl_NewStringObj(word.c_str(), -1));
    for (Tcl_Obj* const word : words) Tcl_IncrRefCount(word);
    if (source.objProc(source.objClientData, tcl, static_cast<int>(words.size()), words.data()) == TCL_OK)
      _exit(0);
    const std::string cause = boost::erase_all_copy(std::string(Tcl_GetStringResult(tcl)), "::linksmith::");
    fail(line_of_error(tcl), Tcl_LimitExceeded(tcl) != 0 ? limit_message("time") : cause);
  }

 private:
  static void set_limits(Tcl_Interp* tcl) {
    const rlim_t bytes = mapped_memory() + most_script_memory;
    const rlimit memory{bytes, bytes};
    const rlimit no_core{};
    if (setrlimit(RLIMIT_AS, &memory) != 0 && errno != EPERM) fail(1, "its memory cannot be limited");
    setrlimit(RLIMIT_CORE, &no_core);
    // Neither handler may allocate, so they only name the limit, and the parent formats the message.
    Tcl_SetPanicProc(panic);
    static_cast<void>(std::signal(SIGALRM, [](int) { stop("time"); }));
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, nullptr);
    Tcl_Time end{};
    Tcl_GetTime(&end);
    end.sec += most_script_seconds;
    Tcl_LimitSetTime(tcl, &end);
    Tcl_LimitTypeSet(tcl, TCL_LIMIT_TIME);
    // Tcl's time limit reports the line but cannot interrupt one long command, so an alarm backs it up.
    alarm(most_script_seconds + 1);
  }

  // A record is a series of NUL-terminated words followed by 0xff, a byte that never occurs in UTF-8.
  static void put(std::string_view bytes) {
    if (write(output, bytes.data(), bytes.size()) != std::ssize(bytes)) _exit(1);
  }

  [[noreturn]] static void stop(std::string_view limit) {
    std::array<char, 64> record{};
    put({record.data(), fmt::format_to(record.data(), "1{0}limit{0}{1}{0}\xff", '\0', limit)});
    _exit(0);
  }

  // Tcl panics when an allocation fails or a value exceeds its maximum size.
  [[noreturn]] static void panic(const char* /*format*/, ...) { stop("memory"); }

  [[noreturn]] static void fail(std::size_t line, std::string_view cause) {
    put(fmt::format("{1}{0}error{0}{2:.500}{0}\xff", '\0', line, cause));
    _exit(0);
  }

  static int emit_command(void* /*data*/, Tcl_Interp* /*tcl*/, int count, Tcl_Obj* const* words) {
    std::string record;
    for (Tcl_Obj* const word : std::span(words, static_cast<std::size_t>(count)).subspan(1))
      record.append(Tcl_GetString(word)).push_back('\0');
    emitted += record.size();
    if (emitted > most_record_bytes) stop("size");
    put(record + '\xff');
    return TCL_OK;
  }

  static std::size_t line_at(std::size_t offset) {
    return 1 +
           static_cast<std::size_t>(std::ranges::count(std::string_view(*script).substr(0, offset), '\n'));
  }

  static std::string_view first_line(std::string_view text) {
    return text.substr(0, text.find_first_of("\n\\")).substr(0, 100);
  }

  // Finds the line of the innermost failing command. Tcl reports only the line of the outermost command, or
  // of one in its body, but errorInfo quotes the inner commands, innermost first.
  static std::size_t line_of_error(Tcl_Interp* tcl) {
    const auto outermost = static_cast<std::size_t>(Tcl_GetErrorLine(tcl));
    const auto variable = [&](const char* name) {
      const char* const value = Tcl_GetVar(tcl, name, TCL_GLOBAL_ONLY);
      return std::string(value == nullptr ? "" : value);
    };
    constexpr std::string_view own_code = "LINKSMITH ";
    if (const std::string code = variable("errorCode"); code.starts_with(own_code))
      return std::strtoul(&code[own_code.size()], nullptr, 10);
    const std::string trace = variable("errorInfo");
    for (std::size_t quote = 0; (quote = trace.find("\n\"", quote + 1)) != std::string::npos;) {
      std::string_view command = first_line(std::string_view(trace).substr(quote + 2));
      if (command.ends_with('"')) command.remove_suffix(1);
      constexpr std::string_view within = "(procedure \"";
      std::size_t from = 0;
      if (const std::size_t name = trace.find(within, quote); name != std::string::npos) {
        const std::size_t start = name + within.size();
        from = script->find("proc " + trace.substr(start, trace.find('"', start) - start));
      } else {
        for (std::size_t line = 1; line < outermost; ++line) from = script->find('\n', from) + 1;
      }
      if (const std::size_t found = script->find(command, from); found != std::string::npos)
        return line_at(found);
    }
    return outermost;
  }

  static inline const std::string* script = nullptr;
  static inline int output = -1;
  static inline std::uint64_t emitted = 0;
};

}  // namespace

std::vector<NsRecord> run_ns_script(const std::string& text) {
  const Descriptor output(checked(memfd_create("ns-records", MFD_CLOEXEC), "run the script"));
  const int status =
      ChildProcess([&]() -> int { Sandbox::run(text, output.get()); }, std::vector{output.get()})
          .final_status();
  const std::string bytes = read_input(fmt::format("/proc/self/fd/{}", output.get()), gibibyte);
  std::vector<NsRecord> records;
  const auto add_failure = [&](const std::string& cause) {
    records.push_back({records.empty() ? 1 : records.back().line, {"error", "here or further on, " + cause}});
  };
  for (std::size_t start = 0, end = 0; (end = bytes.find('\xff', start)) != std::string::npos;
       start = end + 1) {
    std::vector<std::string> words;
    for (; start < end; start += words.back().size() + 1) words.emplace_back(&bytes[start]);
    if (words.size() < 2) continue;
    if (words[1] == "limit") {
      add_failure(limit_message(words.back()));
    } else {
      records.push_back({std::strtoul(words[0].c_str(), nullptr, 10), {words.begin() + 1, words.end()}});
    }
  }
  if (status != 0) add_failure(fmt::format("Tcl ended with status {}", status));
  return records;
}

}  // namespace linksmith::inline emulab
