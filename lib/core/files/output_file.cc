#include "core/files/output_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include <cerrno>
#include <vector>

#include "core/draw.h"
#include "core/error.h"

namespace linksmith::inline files {

namespace fs = std::filesystem;

void write_file(const std::filesystem::path& path, std::string_view content) {
  OutputFile file(path, {});
  file.write(content);
  file.commit();
}

void refuse_to_overwrite(const fs::path& path, std::span<const fs::path> inputs) {
  for (const fs::path& input : inputs) {
    if (std::error_code absent; fs::equivalent(path, input, absent)) {
      throw InputError(
          {path.string()},
          fmt::format("the output would overwrite the input {}; choose another name", input.string()));
    }
  }
}

void refuse_to_replace_results(const fs::path& folder, std::initializer_list<const char*> others) {
  std::vector<const char*> patterns{"results.json", "report.html"};
  patterns.insert(patterns.end(), others);
  for (const char* const pattern : patterns) {
    std::error_code absent;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
      const std::string name = entry.path().filename();
      if (fnmatch(pattern, name.c_str(), 0) == 0)
        throw InputError({folder.string()},
                         fmt::format("it already holds '{}'; choose another --out, or remove that", name));
    }
  }
}

OutputFile::OutputFile(fs::path path, std::span<const fs::path> inputs) : path_(std::move(path)) {
  if (path_.empty()) throw InputError("the output file's name is empty");
  refuse_to_overwrite(path_, inputs);
  const Place place{path_.string()};
  std::error_code absent;
  descriptor_ = shared_standard_output(path_);
  if (descriptor_.get() >= 0) return;
  const fs::file_status old = fs::status(path_, absent);
  if (fs::exists(old) && !fs::is_regular_file(old)) {
    descriptor_ = Descriptor(open(path_.c_str(), O_WRONLY | O_CLOEXEC));
  } else if (!fs::exists(old) || access(path_.c_str(), W_OK) == 0) {
    target_ = fs::exists(old) ? fs::canonical(path_) : path_;
    temporary_path_ = target_.parent_path() / fmt::format(".linksmith-{:08x}.part", fresh_seed());
    descriptor_ = Descriptor(open(temporary_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  }
  if (descriptor_.get() < 0) throw InputError(place, "cannot write it: " + system_message(errno));
  if (fs::is_regular_file(old)) fs::permissions(temporary_path_, old.permissions(), absent);
}

OutputFile::~OutputFile() {
  if (!temporary_path_.empty()) unlink(temporary_path_.c_str());
}

File OutputFile::open_stream() const {
  File stream(fdopen(fcntl(descriptor_.get(), F_DUPFD_CLOEXEC, 0), "wb"));
  if (!stream) fail();
  return stream;
}

void OutputFile::write(std::string_view bytes) const {
  const File stream = open_stream();
  if (std::fwrite(bytes.data(), 1, bytes.size(), stream.get()) != bytes.size()) fail();
  if (std::fflush(stream.get()) != 0) fail();
}

void OutputFile::commit() {
  if (temporary_path_.empty()) return;
  if (fsync(descriptor_.get()) != 0 || std::rename(temporary_path_.c_str(), target_.c_str()) != 0) fail();
  temporary_path_.clear();
}

void OutputFile::fail() const {
  throw Error(ExitStatus::could_not_run, {path_.string()}, "cannot write it: " + system_message(errno));
}

bool is_standard_output(const fs::path& path) {
  struct stat named{};
  struct stat output{};
  return path != "/dev/null" && stat(path.c_str(), &named) == 0 && fstat(STDOUT_FILENO, &output) == 0 &&
         named.st_dev == output.st_dev && named.st_ino == output.st_ino;
}

Descriptor shared_standard_output(const fs::path& path) {
  std::error_code absent;
  if (!is_standard_output(path) || !(fs::is_regular_file(path, absent) || fs::is_socket(path, absent)))
    return {};
  return Descriptor(checked(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "write to standard output"));
}

}  // namespace linksmith::inline files
