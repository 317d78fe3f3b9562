#include "core/process/descriptor_passing.h"

#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

namespace linksmith::inline process {
namespace {

struct SocketMessage {
  SocketMessage(void* bytes, std::size_t size) : part{bytes, size} {}

  iovec part;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(max_passed_descriptors * sizeof(int))> control{};
  msghdr message{nullptr, 0, &part, 1, control.data(), control.size(), 0};
};

}  // namespace

ssize_t send_with_descriptors(int socket, std::string_view bytes, std::span<const Descriptor> descriptors) {
  SocketMessage buffers(const_cast<char*>(bytes.data()), bytes.size());
  const std::size_t count = std::min(descriptors.size(), max_passed_descriptors);
  cmsghdr* const note = CMSG_FIRSTHDR(&buffers.message);
  *note = {CMSG_LEN(count * sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
  for (std::size_t i = 0; i < count; ++i) {
    const int number = descriptors[i].get();
    std::memcpy(CMSG_DATA(note) + i * sizeof number, &number, sizeof number);
  }
  buffers.message.msg_controllen = count == 0 ? 0 : CMSG_SPACE(count * sizeof(int));
  return TEMP_FAILURE_RETRY(sendmsg(socket, &buffers.message, MSG_NOSIGNAL));
}

ssize_t receive_with_descriptors(int socket, std::span<char> bytes, std::vector<Descriptor>& descriptors) {
  SocketMessage buffers(bytes.data(), bytes.size());
  const ssize_t size = TEMP_FAILURE_RETRY(recvmsg(socket, &buffers.message, MSG_CMSG_CLOEXEC));
  const cmsghdr* const note = size <= 0 ? nullptr : CMSG_FIRSTHDR(&buffers.message);
  if (note == nullptr || note->cmsg_type != SCM_RIGHTS) return size;
  for (std::size_t offset = 0; CMSG_LEN(offset) < note->cmsg_len; offset += sizeof(int)) {
    int number = -1;
    std::memcpy(&number, CMSG_DATA(note) + offset, sizeof number);
    descriptors.emplace_back(number);
  }
  return size;
}

}  // namespace linksmith::inline process
