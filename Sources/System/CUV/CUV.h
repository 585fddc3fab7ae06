#pragma once
#include <netinet/tcp.h>
#include <sys/resource.h>
#include <uv.h>

/// A non-blocking socket that children do not inherit and that sends small writes at once.
static inline int ph_prepare_socket(int fd) {
    int on = 1;
    if (fd < 0) return fd;
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    fcntl(fd, F_SETFL, O_NONBLOCK);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    return fd;
}
static inline int ph_tcp_socket(int family) { return ph_prepare_socket(socket(family, SOCK_STREAM, 0)); }

static inline int ph_look_up(uv_loop_t *loop, uv_getaddrinfo_t *request, uv_getaddrinfo_cb done, const char *host) {
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
    return uv_getaddrinfo(loop, request, done, host, NULL, &hints);
}

static inline void ph_raise_descriptor_limit(rlim_t wanted) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= wanted) return;
    limit.rlim_cur = limit.rlim_max < wanted ? limit.rlim_max : wanted;
    setrlimit(RLIMIT_NOFILE, &limit);
}
