#include "config.h"

#include "base/platform.h"
#include "base/platform_zone.h"

#ifndef G_OS_WIN32

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

char **dk_platform_start(char **arguments)
{
    return g_strdupv(arguments);
}

int64_t dk_platform_read_at(int descriptor, void *bytes, size_t size, int64_t offset)
{
    return pread(descriptor, bytes, size, offset);
}

int dk_platform_private_file(void)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "dimkit-XXXXXX", NULL);
    int descriptor = g_mkstemp(path);
    if (descriptor >= 0)
        unlink(path);
    return descriptor;
}

int dk_platform_create_like(char *name, const char *model)
{
    struct stat old;
    return g_mkstemp_full(name, O_WRONLY,
                          stat(model, &old) == 0 ? (int)(old.st_mode & 0777) : 0666);
}

int dk_platform_open_to_append(const char *path)
{
    return open(path, O_WRONLY | O_CREAT | O_APPEND, 0600);
}

bool dk_platform_rename_new(const char *from, const char *to)
{
    if (link(from, to) == 0)
        return unlink(from) == 0;
    /* Some shared drives have no hard links. */
    if (errno != EEXIST && access(to, F_OK) != 0)
        return rename(from, to) == 0;
    errno = EEXIST;
    return false;
}

void dk_platform_sync_name(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    int descriptor = open(folder, O_RDONLY);
    if (descriptor >= 0) {
        fsync(descriptor);
        close(descriptor);
    }
}

bool dk_platform_claim(int descriptor)
{
    return flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

static DkFileFacts facts_of(const struct stat *status)
{
    return (DkFileFacts){S_ISREG(status->st_mode), S_ISDIR(status->st_mode), status->st_size,
                         status->st_mtim.tv_sec * INT64_C(1000000000) + status->st_mtim.tv_nsec};
}

bool dk_platform_file_facts(int descriptor, DkFileFacts *facts)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return false;
    *facts = facts_of(&status);
    return true;
}

bool dk_platform_path_facts(const char *path, DkFileFacts *facts)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    *facts = facts_of(&status);
    return true;
}

static void *new_utf8_locale(void *unused G_GNUC_UNUSED)
{
    return newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

int dk_platform_in_utf8(int (*work)(void *context), void *context)
{
    static GOnce utf8 = G_ONCE_INIT;
    locale_t before = uselocale(g_once(&utf8, new_utf8_locale, NULL));
    int result = work(context);
    uselocale(before);
    return result;
}

bool dk_platform_same_file(const char *one, const char *other)
{
    struct stat first;
    struct stat second;
    return stat(one, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

char *dk_platform_real_path(const char *path)
{
    char *real = realpath(path, NULL);
    char *copy = real ? g_strdup(real) : g_canonicalize_filename(path, NULL);
    free(real);
    return copy;
}

void dk_platform_return_large_blocks(void)
{
#ifdef __GLIBC__
    /* By default these limits grow with each large block that is freed, and later ones are kept. */
    mallopt(M_MMAP_THRESHOLD, 2 * 1024 * 1024);
    mallopt(M_TRIM_THRESHOLD, 24 * 1024 * 1024); /* more than a SQLite savepoint holds */
#endif
}

void dk_platform_prefer_huge_pages(void *block G_GNUC_UNUSED, size_t size G_GNUC_UNUSED)
{
#ifdef MADV_HUGEPAGE
    /* The whole mapping, so that it stays one and can still grow in place. */
    size_t lead = (uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
    if (size >= 8 * 1024 * 1024)
        madvise((char *)block - lead, size + lead, MADV_HUGEPAGE);
#endif
}

void dk_platform_await_input(int socket, int milliseconds)
{
    struct pollfd watch = {.fd = socket, .events = POLLIN};
    poll(&watch, 1, milliseconds);
}

bool dk_platform_is_terminal(int descriptor)
{
    return isatty(descriptor) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

static atomic_int stop_signal;

static void note_signal(int number)
{
    stop_signal = number;
}

void dk_platform_catch_signals(void)
{
    static const int stops[] = {SIGINT, SIGTERM, SIGHUP};
    /* The handler resets itself, so that a second signal ends the process at once. */
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = (int)SA_RESETHAND};
    for (size_t i = 0; i < G_N_ELEMENTS(stops); i++) {
        struct sigaction before;
        sigaction(stops[i], NULL, &before);
        if (stops[i] != SIGHUP || before.sa_handler != SIG_IGN) /* nohup stays in force */
            sigaction(stops[i], &action, NULL);
    }
    action = (struct sigaction){.sa_handler = SIG_IGN};
    sigaction(SIGPIPE, &action, NULL);
    sigaction(SIGXFSZ, &action, NULL);
}

const char *dk_platform_stop_request(void)
{
    int number = stop_signal;
    if (number == 0)
        return NULL;
    if (number == SIGINT)
        return "SIGINT";
    return number == SIGTERM ? "SIGTERM" : "SIGHUP";
}

DkZone *dk_zone_new(const char *name)
{
    return g_time_zone_new_identifier(name);
}

void dk_zone_free(DkZone *zone)
{
    g_time_zone_unref(zone);
}

int dk_zone_offset(DkZone *zone, int64_t seconds)
{
    return g_time_zone_get_offset(zone,
                                  g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, seconds));
}

#endif
