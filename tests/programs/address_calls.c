// Uses one address of each kind, all of its own making, and prints their names. watcher_test.cpp reads the trace.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <mqueue.h>
#include <semaphore.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-unused-return-value): some of these calls are meant to fail, and only their trace matters

static int bind_to_free_port(const char* kind, int type, struct sockaddr_in* address) {
  *address = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof *address;
  const int server = socket(AF_INET, type, 0);
  if (bind(server, (struct sockaddr*)address, size) != 0) _exit(1);
  getsockname(server, (struct sockaddr*)address, &size);
  printf("%s=port %d\n", kind, ntohs(address->sin_port));
  return server;
}

static void use_ports(void) {
  struct sockaddr_in address;
  const struct sockaddr* generic = (struct sockaddr*)&address;
  const int server = bind_to_free_port("stream", SOCK_STREAM, &address);
  connect(socket(AF_INET, SOCK_STREAM, 0), generic, sizeof address);
  bind(socket(AF_INET, SOCK_STREAM, 0), generic, sizeof address);
  listen(server, 1);
  connect(socket(AF_INET, SOCK_STREAM, 0), generic, sizeof address);
  sendto(bind_to_free_port("datagram", SOCK_DGRAM, &address), "x", 1, 0, generic, sizeof address);
}

static void use_local_sockets(void) {
  struct sockaddr_un address = {AF_UNIX, "local"};
  struct mmsghdr one = {{.msg_name = &address, .msg_namelen = sizeof address}, 0};
  const int client = socket(AF_UNIX, SOCK_DGRAM, 0);
  sendmsg(client, &one.msg_hdr, 0);
  bind(socket(AF_UNIX, SOCK_DGRAM, 0), (struct sockaddr*)&address, sizeof address);
  sendmmsg(client, &one, 1, 0);
  puts("local=local");

  const int length = snprintf(address.sun_path, sizeof address.sun_path, "%cflakecov-test-%d", 0, getpid());
  const socklen_t size = offsetof(struct sockaddr_un, sun_path) + length;
  if (bind(socket(AF_UNIX, SOCK_DGRAM, 0), (struct sockaddr*)&address, size) != 0) _exit(1);
  connect(client, (struct sockaddr*)&address, size);
  printf("abstract=socket @%s\n", address.sun_path + 1);
}

static void use_shared_objects(void) {
  char name[64];
  snprintf(name, sizeof name, "/flakecov-test-%d", getpid());
  shm_open(name, O_RDONLY, 0);
  if (shm_open(name, O_RDWR | O_CREAT, 0600) >= 0) shm_unlink(name);
  sem_open(name, 0);
  if (sem_open(name, O_CREAT, 0600, 1) != SEM_FAILED) sem_unlink(name);
  mq_open(name, O_RDONLY);
  if (mq_open(name, O_RDWR | O_CREAT | O_EXCL, 0600, NULL) >= 0) mq_unlink(name);
  printf("memory=/dev/shm%s\nsemaphore=/dev/shm/sem.%s\nqueue=queue %s\n", name, name + 1, name);

  const key_t key = 0x66000000 + getpid();
  if (shmget(key, 1, IPC_CREAT | IPC_EXCL | 0600) < 0) _exit(1);
  shmctl(shmget(key, 1, 0), IPC_RMID, NULL);
  printf("key=IPC key %d\n", key);
}

int main(void) {
  use_ports();
  use_local_sockets();
  use_shared_objects();
  return 0;
}
// NOLINTEND(bugprone-unused-return-value)
