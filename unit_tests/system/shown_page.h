// A page as a browser has it, once its scripts have run.
#pragma once

#include "core/decimal_value.h"
#include "system/program.h"

namespace linksmith {

class ShownPage {
 public:
  explicit ShownPage(const std::string& path) {
    scratch_.write("shown.html", output_of({"chromium", "--headless", "--no-sandbox", "--disable-gpu",
                                            "--disable-quic", "--no-first-run",
                                            "--disable-background-networking", "--disable-component-update",
                                            "--disable-sync", "--user-data-dir=" + scratch_.path("profile"),
                                            "--dump-dom", "file://" + path}));
  }

  std::string find(const std::string& xpath) const {
    return trimmed(output_of({"xmllint", "--html", "--xpath", xpath, scratch_.path("shown.html")}));
  }

 private:
  Scratch scratch_;
};

}  // namespace linksmith
