// Wrappers for the calls through which processes meet outside files. An address is logged as a file would be: binding
// creates it, and whoever connects both reads and writes it. A port is one address, whatever the host and the protocol.
#include <netinet/in.h>
#include <stdarg.h>
#include <sys/ipc.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "runtime/watcher/watcher.h"

enum { name_limit = 300 };

// 0 if it is no Internet address. Both families keep the port in one place.
static unsigned port_of(const struct sockaddr* address, socklen_t size) {
  if (size < sizeof(struct sockaddr_in) || (address->sa_family != AF_INET && address->sa_family != AF_INET6)) return 0;
  const unsigned char* port = (const unsigned char*)address + offsetof(struct sockaddr_in, sin_port);
  return port[0] * 256U + port[1];
}

static void note_socket(enum flakecov_access access, const struct sockaddr* address, socklen_t size) {
  const size_t start = offsetof(struct sockaddr_un, sun_path);
  char name[name_limit];
  if (port_of(address, size) != 0) {
    guest_append_number(guest_append(name, "port "), port_of(address, size));
    note_address(access, name);
  } else if (size > start && size <= sizeof(struct sockaddr_un) && address->sa_family == AF_UNIX) {
    const char* path = (const char*)address + start;
    const bool is_abstract = path[0] == '\0';
    char* end = guest_append(name, is_abstract ? "socket @" : "");
    *guest_copy(end, path + is_abstract, size - start - is_abstract) = '\0';
    is_abstract ? note_address(access, name) : note_access(access, AT_FDCWD, name);
  }
}

static void note_contact(const struct sockaddr* address, socklen_t size, bool succeeded) {
  if (address == NULL || watched_trace() == NULL || (!succeeded && errno == EFAULT)) return;
  if (!succeeded && (errno == ECONNREFUSED || errno == ENOENT)) return note_socket(FLAKECOV_MISS, address, size);
  note_socket(FLAKECOV_READ, address, size);
  note_socket(FLAKECOV_WRITE, address, size);
}

WRAPPER(int, bind, (int socket, const struct sockaddr* address, socklen_t size)) {
  const int result = NEXT(bind)(socket, address, size);
  if (address == NULL || watched_trace() == NULL || (result != 0 && errno != EADDRINUSE && errno != ENOENT))
    return result;
  struct sockaddr_storage given;
  socklen_t given_size = sizeof given;
  const bool kernel_chose = result == 0 && address->sa_family != AF_UNIX && port_of(address, size) == 0;
  if (kernel_chose && SYSTEM_CALL(getsockname, socket, &given, &given_size) == 0) {
    note_socket(FLAKECOV_CREATE, (const struct sockaddr*)&given, given_size);
  } else {
    note_socket(result == 0 ? FLAKECOV_CREATE : errno == ENOENT ? FLAKECOV_MISS : FLAKECOV_LOOK, address, size);
  }
  return result;
}

WRAPPER(int, connect, (int socket, const struct sockaddr* address, socklen_t size)) {
  const int result = NEXT(connect)(socket, address, size);
  note_contact(address, size, result == 0);
  return result;
}

// Only a local socket's sender learns whether anyone is there. Other sends are logged first and end in a tail call,
// since valgrind's suppressions for a buffer with padding name each frame.
static bool awaits_result(const struct sockaddr* address, socklen_t size) {
  if (address == NULL || size < sizeof address->sa_family) return false;
  if (address->sa_family == AF_UNIX) return true;
  note_contact(address, size, true);
  return false;
}

WRAPPER(ssize_t, sendto,
        (int socket, const void* bytes, size_t count, int flags, const struct sockaddr* address, socklen_t size)) {
  if (!awaits_result(address, size)) return NEXT(sendto)(socket, bytes, count, flags, address, size);
  const ssize_t result = NEXT(sendto)(socket, bytes, count, flags, address, size);
  note_contact(address, size, result >= 0);
  return result;
}

WRAPPER(ssize_t, sendmsg, (int socket, const struct msghdr* message, int flags)) {
  if (message == NULL || !awaits_result(message->msg_name, message->msg_namelen)) {
    return NEXT(sendmsg)(socket, message, flags);
  }
  const ssize_t result = NEXT(sendmsg)(socket, message, flags);
  note_contact(message->msg_name, message->msg_namelen, result >= 0);
  return result;
}

WRAPPER(int, sendmmsg, (int socket, struct mmsghdr* messages, unsigned count, int flags)) {
  const int sent = NEXT(sendmmsg)(socket, messages, count, flags);
  const bool first_is_refused = sent < 0 && (errno == ECONNREFUSED || errno == ENOENT);
  for (int index = 0; index < (first_is_refused ? 1 : sent); ++index) {
    note_contact(messages[index].msg_hdr.msg_name, messages[index].msg_hdr.msg_namelen, sent >= 0);
  }
  return sent;
}

// The C library keeps these as files under /dev/shm, which it opens out of our sight.
static const char* shared_file(char* path, const char* prefix, const char* name) {
  while (*name == '/') ++name;
  if (guest_length(name) >= name_limit - sizeof "/dev/shm/sem.") return NULL;
  guest_append(guest_append(guest_append(path, "/dev/shm/"), prefix), name);
  return path;
}

WRAPPER(int, shm_open, (const char* name, int flags, mode_t mode)) {
  char path[name_limit];
  const struct opening opening = before_open(AT_FDCWD, shared_file(path, "", name), flags);
  const int result = NEXT(shm_open)(name, flags, mode);
  after_open(opening, result >= 0);
  return result;
}

WRAPPER(void*, sem_open, (const char* name, int flags, ...)) {
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = (flags & O_CREAT) != 0 ? va_arg(rest, mode_t) : 0;
  const unsigned value = (flags & O_CREAT) != 0 ? va_arg(rest, unsigned) : 0;
  va_end(rest);
  char path[name_limit];
  const struct opening opening =
      before_open(AT_FDCWD, shared_file(path, "sem.", name), O_RDWR | (flags & (O_CREAT | O_EXCL)));
  void* result = NEXT(sem_open)(name, flags, mode, value);
  after_open(opening, result != NULL);
  return result;
}

#define UNLINKS(name, prefix)                                                               \
  WRAPPER(int, name, (const char* object)) {                                                \
    char path[name_limit];                                                                  \
    const int result = NEXT(name)(object);                                                  \
    note_change(FLAKECOV_REMOVE, AT_FDCWD, shared_file(path, prefix, object), result == 0); \
    return result;                                                                          \
  }

UNLINKS(shm_unlink, "")
UNLINKS(sem_unlink, "sem.")

static int note_shared_object(const char* name, bool must_be_new, int result) {
  if (result < 0 || !must_be_new) note_address(result < 0 && errno == ENOENT ? FLAKECOV_MISS : FLAKECOV_READ, name);
  if (result >= 0) note_address(must_be_new ? FLAKECOV_CREATE : FLAKECOV_WRITE, name);
  return result;
}

static const char* queue_address(char* address, const char* name) {
  const size_t length = guest_length(name);
  const size_t room = name_limit - sizeof "queue ";
  *guest_copy(guest_append(address, "queue "), name, length < room ? length : room) = '\0';
  return address;
}

WRAPPER(int, mq_open, (const char* name, int flags, ...)) {
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = (flags & O_CREAT) != 0 ? va_arg(rest, mode_t) : 0;
  void* attributes = (flags & O_CREAT) != 0 ? va_arg(rest, void*) : NULL;
  va_end(rest);
  char address[name_limit];
  const bool must_be_new = (flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL);
  return note_shared_object(queue_address(address, name), must_be_new, NEXT(mq_open)(name, flags, mode, attributes));
}

WRAPPER(int, mq_unlink, (const char* name)) {
  char address[name_limit];
  const int result = NEXT(mq_unlink)(name);
  note_address(result == 0       ? FLAKECOV_REMOVE
               : errno == ENOENT ? FLAKECOV_MISS
                                 : FLAKECOV_LOOK,
               queue_address(address, name));
  return result;
}

static int note_key(key_t key, int flags, int result) {
  if (key == IPC_PRIVATE) return result;
  char name[name_limit];
  guest_append_number(guest_append(name, "IPC key "), (unsigned)key);
  return note_shared_object(name, (flags & (IPC_CREAT | IPC_EXCL)) == (IPC_CREAT | IPC_EXCL), result);
}

WRAPPER(int, shmget, (key_t key, size_t size, int flags)) {
  return note_key(key, flags, NEXT(shmget)(key, size, flags));
}
WRAPPER(int, semget, (key_t key, int count, int flags)) {
  return note_key(key, flags, NEXT(semget)(key, count, flags));
}
WRAPPER(int, msgget, (key_t key, int flags)) { return note_key(key, flags, NEXT(msgget)(key, flags)); }
