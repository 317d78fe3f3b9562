#include "core/process/watchdog.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

namespace linksmith::inline process {

void become_watchdog(int lifeline, const std::function<void()>& clean_up) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, nullptr);
  prctl(PR_SET_PDEATHSIG, 0);
  prctl(PR_SET_NAME, "linksmith-ward");
  dup2(lifeline, STDIN_FILENO);
  closefrom(STDOUT_FILENO);
  for (char nothing = 0; read(STDIN_FILENO, &nothing, 1) != 0;) {
  }
  clean_up();
  _exit(0);
}

}  // namespace linksmith::inline process
