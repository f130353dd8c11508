/* For a library that stands in for pread. <unistd.h> would rename or wrap the function. */
#pragma once

#include <sys/syscall.h>
#include <sys/types.h>

long syscall(long number, ...);

#define EXPORT __attribute__((visibility("default")))

EXPORT ssize_t pread(int fd, void *buffer, size_t size, off_t offset);
EXPORT ssize_t pread64(int fd, void *buffer, size_t size, off_t offset)
    __attribute__((alias("pread")));
