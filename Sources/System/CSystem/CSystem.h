// What the C library's Swift overlay leaves out. Every call that differs between Linux and macOS is here.
#pragma once
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <getopt.h>
#include <iconv.h>
#include <langinfo.h>
#include <netdb.h>
#include <pthread.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wchar.h>

#include "process.h"

#ifdef __linux__
// Declared by hand because _GNU_SOURCE cannot be set once the overlay has read the headers.
extern int wcwidth(wchar_t);
extern void *memmem(const void *, size_t, const void *, size_t);
extern int fallocate(int, int, off_t, off_t);
#endif

/// Gives a file range's disk space back. Elsewhere than on Linux it stays in use until the file is closed.
static inline void ph_punch_hole(int fd, off_t offset, off_t length) {
#ifdef __linux__
    enum { keep_size = 1, punch_hole = 2 };
    fallocate(fd, keep_size | punch_hole, offset, length);
#endif
}

/// A bit for each of 32 bytes that is `wanted`, the first lowest. Swift's vectors cannot be narrowed to bits.
static inline uint32_t ph_places_of(uint8_t wanted, const uint8_t *bytes) {
    typedef uint8_t Lanes __attribute__((ext_vector_type(32)));
    typedef _Bool Bits __attribute__((ext_vector_type(32)));
    Lanes lanes;
    memcpy(&lanes, bytes, sizeof lanes);
    Bits bits = __builtin_convertvector(lanes == wanted, Bits);
    uint32_t places;
    memcpy(&places, &bits, sizeof places);
    return places;
}

static inline void ph_prefetch(const void *address) { __builtin_prefetch(address); }

// getopt's globals are errors under strict concurrency.
static inline const char *ph_option_argument(void) { return optarg; }
static inline int ph_option_index(void) { return optind; }
static inline void ph_skip_operand(void) { optind++; }
static inline void ph_reset_options(void) {
    opterr = 0;
#ifdef __linux__
    optind = 0;
#else
    optind = optreset = 1;
#endif
}

/// A detached thread. pthread_t and the entry point are imported with different types on each system.
static inline int ph_start_thread(pthread_attr_t *attributes, void *(*entry)(void *), void *argument) {
    pthread_t thread;
    pthread_attr_setdetachstate(attributes, PTHREAD_CREATE_DETACHED);
    return pthread_create(&thread, attributes, entry, argument);
}
