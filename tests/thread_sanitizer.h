/* Included before each source of a ThreadSanitizer build. GLib's locks are futexes inside the
 * library, so the sanitizer must be told of them. */
#pragma once

#define _GNU_SOURCE 1
#include <glib.h>
#include <sanitizer/tsan_interface.h>

#define g_mutex_lock(mutex) (g_mutex_lock(mutex), __tsan_acquire(mutex))
#define g_mutex_unlock(mutex) (__tsan_release(mutex), g_mutex_unlock(mutex))
#define g_cond_wait(condition, mutex)                                                              \
    (__tsan_release(mutex), g_cond_wait(condition, mutex), __tsan_acquire(mutex))
#define g_cond_wait_until(condition, mutex, time)                                                  \
    (__tsan_release(mutex), g_cond_wait_until(condition, mutex, time), __tsan_acquire(mutex))
