#pragma once
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <uv.h>
#ifdef __linux__
#include <linux/sockios.h>
#endif

/// A non-blocking socket that children do not inherit and that sends small writes at once.
/// It counts as writable only when all that was written has left.
static inline int ph_prepare_socket(int fd) {
    int on = 1;
    if (fd < 0) return fd;
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    fcntl(fd, F_SETFL, O_NONBLOCK);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    setsockopt(fd, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &on, sizeof on);
    return fd;
}
static inline int ph_tcp_socket(int family) { return ph_prepare_socket(socket(family, SOCK_STREAM, 0)); }

/// Acknowledges what has been read, without waiting for a reply to carry that. Only Linux can be told to.
static inline void ph_acknowledge_now(int fd) {
#ifdef __linux__
    int on = 1;
    setsockopt(fd, IPPROTO_TCP, TCP_QUICKACK, &on, sizeof on);
#endif
}

/// The written bytes that have not left yet. Where the system does not tell, none.
static inline int ph_unsent_bytes(int fd) {
    int count = 0;
#ifdef __linux__
    ioctl(fd, SIOCOUTQNSD, &count);
#endif
    return count;
}

/// The written bytes that the peer has not acknowledged.
static inline int ph_unacknowledged_bytes(int fd) {
    int count = 0;
#ifdef __linux__
    ioctl(fd, SIOCOUTQ, &count);
#else
    socklen_t size = sizeof count;
    getsockopt(fd, SOL_SOCKET, SO_NWRITE, &count, &size);
#endif
    return count;
}

/// The error that the socket has met, or 0. Asking clears it.
static inline int ph_take_socket_error(int fd) {
    int code = 0;
    socklen_t size = sizeof code;
    getsockopt(fd, SOL_SOCKET, SO_ERROR, &code, &size);
    return code;
}

static inline int ph_look_up(const char *host, struct addrinfo **list) {
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
    return getaddrinfo(host, NULL, &hints, list);
}

static inline void ph_raise_descriptor_limit(rlim_t wanted) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= wanted) return;
    limit.rlim_cur = limit.rlim_max < wanted ? limit.rlim_max : wanted;
    setrlimit(RLIMIT_NOFILE, &limit);
}
