/* The calls that differ between operating systems. They report failure through errno. */
#pragma once

#include "base/error.h"

/* Readies the process for UTF-8 and for files as bytes. Returns its arguments, to be freed. */
char **dk_platform_start(char **arguments);

/* Reads at an offset, without disturbing appends or other threads. Returns the count, or -1. */
int64_t dk_platform_read_at(int descriptor, void *bytes, size_t size, int64_t offset);

/* Opens a file that only this user can read and that vanishes on any exit. Returns it, or -1. */
int dk_platform_private_file(void);

/* Creates a file to write, named by filling in XXXXXX, with the permissions of the file at `model`
 * if there is one. Returns it, or -1. */
int dk_platform_create_like(char *name, const char *model);

/* Opens or creates a file whose every write lands at its end, whoever else writes. Or -1. */
int dk_platform_open_to_append(const char *path);

/* Gives a finished file a name that must be new. Fails with EEXIST where it is taken. */
bool dk_platform_rename_new(const char *from, const char *to);

/* Has the name of the file at `path` outlast a power cut, where its file system can. */
void dk_platform_sync_name(const char *path);

/* Claims an open file until it is closed. False where another process holds it. */
bool dk_platform_claim(int descriptor);

typedef struct {
    bool regular; /* not a pipe or a device */
    bool folder;
    int64_t size;
    int64_t modified; /* in nanoseconds */
} DkFileFacts;

bool dk_platform_file_facts(int descriptor, DkFileFacts *facts);

/* The same for a path, with symbolic links followed. */
bool dk_platform_path_facts(const char *path, DkFileFacts *facts);

/* Calls `work` with UTF-8 as this thread's character set, for libraries that convert to that. */
int dk_platform_in_utf8(int (*work)(void *context), void *context);

/* Whether two paths lead to one existing file. */
bool dk_platform_same_file(const char *one, const char *other);

/* The path with symbolic links followed, or a copy of it where it does not exist. */
char *dk_platform_real_path(const char *path);

/* Asks for huge pages behind a large block, which saves page faults and address translation. */
void dk_platform_prefer_huge_pages(void *block, size_t size);

/* Waits up to `milliseconds` for a socket to have input. */
void dk_platform_await_input(int socket, int milliseconds);

/* Whether a person is watching this descriptor. */
bool dk_platform_is_terminal(int descriptor);

/* Turns SIGINT, SIGTERM and SIGHUP into a request to stop, and a closed pipe into a write error. */
void dk_platform_catch_signals(void);

/* The name of the signal that asked the process to stop, or NULL. */
const char *dk_platform_stop_request(void);

/* Has the allocator give large blocks back to the system when they are freed. */
void dk_platform_return_large_blocks(void);
