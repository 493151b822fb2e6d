/*
 * What the headers of glibc 2.28 and Linux 4.18, which RHEL 8 has, don't define. Whether the
 * running kernel has a call is found out by making it. These calls have one number on every
 * architecture.
 */
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#ifndef SYS_pidfd_send_signal
#define SYS_pidfd_send_signal 424
#endif
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif
#ifndef SYS_clone3
#define SYS_clone3 435
#endif
#ifndef SYS_openat2
#define SYS_openat2 437
#endif
#ifndef SYS_pidfd_getfd
#define SYS_pidfd_getfd 438
#endif

#if !__GLIBC_PREREQ(2, 30)
#define gettid() ((pid_t)syscall(SYS_gettid))
#define getdents64(directory, entries, size) syscall(SYS_getdents64, directory, entries, size)
#endif
