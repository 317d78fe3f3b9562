#include "report/results_folder.h"

#include "core/error.h"
#include "core/files/output_file.h"

namespace linksmith::inline report {

ResultsFolder::ResultsFolder(std::filesystem::path path, std::initializer_list<const char*> others)
    : path_(std::move(path)) {
  refuse_to_replace_results(path_, others);
  std::error_code error;
  made_ = create_directories(path_, error);
  if (!error && access(path_.c_str(), W_OK) != 0) error.assign(errno, std::system_category());
  if (error) throw InputError({path_.string()}, "cannot keep results there: " + error.message());
}

ResultsFolder::~ResultsFolder() {
  if (std::error_code stays; made_) remove(path_, stays);
}

}  // namespace linksmith::inline report
