#include "config.h"

#include "base/platform.h"

#ifdef G_OS_WIN32

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <locale.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <winsock2.h>

#include <windows.h>

#define SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)
/* Without the right to write elsewhere, every write lands at the end, in one step. */
#define READ_AND_APPEND (FILE_GENERIC_READ | FILE_APPEND_DATA)

/* Sets errno from Windows' last error, and is false. */
static bool failed(void)
{
    static const struct {
        DWORD windows;
        int posix;
    } causes[] = {
        {ERROR_FILE_NOT_FOUND, ENOENT},   {ERROR_PATH_NOT_FOUND, ENOENT},
        {ERROR_BAD_NETPATH, ENOENT},      {ERROR_BAD_NET_NAME, ENOENT},
        {ERROR_INVALID_NAME, EINVAL},     {ERROR_FILENAME_EXCED_RANGE, ENAMETOOLONG},
        {ERROR_ACCESS_DENIED, EACCES},    {ERROR_SHARING_VIOLATION, EBUSY},
        {ERROR_LOCK_VIOLATION, EBUSY},    {ERROR_FILE_EXISTS, EEXIST},
        {ERROR_ALREADY_EXISTS, EEXIST},   {ERROR_DISK_FULL, ENOSPC},
        {ERROR_HANDLE_DISK_FULL, ENOSPC}, {ERROR_WRITE_PROTECT, EROFS},
        {ERROR_NOT_SAME_DEVICE, EXDEV},
    };
    DWORD code = GetLastError();
    errno = EIO;
    for (size_t i = 0; i < G_N_ELEMENTS(causes); i++) {
        if (causes[i].windows == code)
            errno = causes[i].posix;
    }
    return false;
}

/* A path that is not UTF-8 becomes the empty one, which no call accepts. */
static wchar_t *widen(const char *path)
{
    wchar_t *wide = g_utf8_to_utf16(path, -1, NULL, NULL, NULL);
    return wide ? wide : g_new0(wchar_t, 1);
}

static HANDLE handle_of(int descriptor)
{
    return (HANDLE)_get_osfhandle(descriptor);
}

static int open_file(const char *path, DWORD access, DWORD sharing, DWORD creation, DWORD flags)
{
    g_autofree wchar_t *wide = widen(path);
    HANDLE file = CreateFileW(wide, access, sharing, NULL, creation, flags, NULL);
    if (file == INVALID_HANDLE_VALUE) {
        failed();
        return -1;
    }
    int descriptor = _open_osfhandle((intptr_t)file, _O_BINARY);
    if (descriptor < 0)
        CloseHandle(file);
    return descriptor;
}

/* Opens a file or folder for questions only, which hinders no other program. */
static int open_to_ask(const char *path)
{
    return open_file(path, FILE_READ_ATTRIBUTES, SHARE_ALL, OPEN_EXISTING,
                     FILE_FLAG_BACKUP_SEMANTICS);
}

/* The console outlives the process, so it gets its settings back. */
static struct {
    UINT code_page;
    DWORD mode;
    bool takes_escapes;
} console;

static void restore_console(void)
{
    SetConsoleOutputCP(console.code_page);
    if (console.takes_escapes)
        SetConsoleMode(GetStdHandle(STD_ERROR_HANDLE), console.mode);
}

static void prepare_console(void)
{
    HANDLE screen = GetStdHandle(STD_ERROR_HANDLE);
    console.code_page = GetConsoleOutputCP();
    console.takes_escapes =
        GetConsoleMode(screen, &console.mode) &&
        SetConsoleMode(screen, console.mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    if (console.code_page && SetConsoleOutputCP(CP_UTF8))
        atexit(restore_console);
}

char **dk_platform_start(char **arguments G_GNUC_UNUSED)
{
    _set_fmode(_O_BINARY);
    for (int descriptor = 0; descriptor <= 2; descriptor++)
        _setmode(descriptor, _O_BINARY);
    prepare_console();
    /* GLib looks at TEMP, and SQLite at TMP. */
    g_autofree char *folder = g_strdup(g_getenv("TMPDIR"));
    if (folder && *folder) {
        g_setenv("TEMP", folder, TRUE);
        g_setenv("TMP", folder, TRUE);
    }
    char **words = g_win32_get_command_line();
    /* DIMKIT-RUN.EXE is the program dimkit-run. */
    g_autofree char *typed = words[0];
    words[0] = g_ascii_strdown(typed, -1);
    if (g_str_has_suffix(words[0], ".exe"))
        *strrchr(words[0], '.') = '\0';
    return words;
}

int64_t dk_platform_read_at(int descriptor, void *bytes, size_t size, int64_t offset)
{
    OVERLAPPED place = {.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
    DWORD count = 0;
    bool done =
        ReadFile(handle_of(descriptor), bytes, (DWORD)MIN(size, INT32_MAX), &count, &place) ||
        GetLastError() == ERROR_HANDLE_EOF || failed();
    return done ? (int64_t)count : -1;
}

int dk_platform_private_file(void)
{
    g_autofree char *unique = g_uuid_string_random();
    g_autofree char *path = g_strconcat(g_get_tmp_dir(), "\\dimkit-", unique, NULL);
    /* Unshared, nobody else can open it, and Windows removes it when the process ends. */
    return open_file(path, READ_AND_APPEND, 0, CREATE_NEW,
                     FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE);
}

int dk_platform_create_like(char *name, const char *model)
{
    int descriptor = g_mkstemp_full(name, O_WRONLY, 0666);
    g_autofree wchar_t *wide_name = widen(name);
    g_autofree wchar_t *wide_model = widen(model);
    DWORD size = 0;
    GetFileSecurityW(wide_model, DACL_SECURITY_INFORMATION, NULL, 0, &size);
    g_autofree void *rights = g_malloc(size);
    /* Some drives have no permissions, and some shares let nobody set them. */
    if (descriptor >= 0 && rights &&
        GetFileSecurityW(wide_model, DACL_SECURITY_INFORMATION, rights, size, &size))
        SetFileSecurityW(wide_name, DACL_SECURITY_INFORMATION, rights);
    return descriptor;
}

int dk_platform_open_to_append(const char *path)
{
    return open_file(path, READ_AND_APPEND, SHARE_ALL, OPEN_ALWAYS, FILE_ATTRIBUTE_NORMAL);
}

bool dk_platform_rename_new(const char *from, const char *to)
{
    g_autofree wchar_t *wide_from = widen(from);
    g_autofree wchar_t *wide_to = widen(to);
    return MoveFileExW(wide_from, wide_to, MOVEFILE_WRITE_THROUGH) || failed();
}

/* NTFS journals names itself. */
void dk_platform_sync_name(const char *path G_GNUC_UNUSED)
{
}

bool dk_platform_claim(int descriptor)
{
    /* A lock keeps others from its bytes, so it lies far beyond the file's end. */
    OVERLAPPED place = {.OffsetHigh = INT32_MAX};
    return LockFileEx(handle_of(descriptor), LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0,
                      1, 0, &place) ||
           GetLastError() != ERROR_LOCK_VIOLATION;
}

bool dk_platform_file_facts(int descriptor, DkFileFacts *facts)
{
    const int64_t ticks_to_1970 = INT64_C(116444736000000000); /* of 100 ns, from 1601 */
    *facts = (DkFileFacts){0};
    HANDLE file = handle_of(descriptor);
    if (GetFileType(file) != FILE_TYPE_DISK)
        return true;
    FILE_BASIC_INFO times;
    FILE_STANDARD_INFO sizes;
    if (!GetFileInformationByHandleEx(file, FileBasicInfo, &times, sizeof times) ||
        !GetFileInformationByHandleEx(file, FileStandardInfo, &sizes, sizeof sizes))
        return failed();
    int64_t ticks = CLAMP(times.LastWriteTime.QuadPart - ticks_to_1970, 0, INT64_MAX / 100);
    *facts =
        (DkFileFacts){!sizes.Directory, sizes.Directory, sizes.EndOfFile.QuadPart, ticks * 100};
    return true;
}

bool dk_platform_path_facts(const char *path, DkFileFacts *facts)
{
    int descriptor = open_to_ask(path);
    if (descriptor < 0)
        return false;
    bool done = dk_platform_file_facts(descriptor, facts);
    _close(descriptor);
    return done;
}

int dk_platform_in_utf8(int (*work)(void *context), void *context)
{
    int scope = _configthreadlocale(_ENABLE_PER_THREAD_LOCALE);
    setlocale(LC_CTYPE, ".UTF8");
    int result = work(context);
    setlocale(LC_CTYPE, "C");
    _configthreadlocale(scope);
    return result;
}

static bool identify(const char *path, BY_HANDLE_FILE_INFORMATION *file)
{
    int descriptor = open_to_ask(path);
    if (descriptor < 0)
        return false;
    bool done = GetFileInformationByHandle(handle_of(descriptor), file);
    _close(descriptor);
    return done;
}

bool dk_platform_same_file(const char *one, const char *other)
{
    BY_HANDLE_FILE_INFORMATION first;
    BY_HANDLE_FILE_INFORMATION second;
    return identify(one, &first) && identify(other, &second) &&
           first.dwVolumeSerialNumber == second.dwVolumeSerialNumber &&
           first.nFileIndexHigh == second.nFileIndexHigh &&
           first.nFileIndexLow == second.nFileIndexLow;
}

static char *final_path(int descriptor)
{
    enum {
        LONGEST_PATH = 32768
    };
    g_autofree wchar_t *wide = g_new(wchar_t, LONGEST_PATH);
    DWORD length = GetFinalPathNameByHandleW(handle_of(descriptor), wide, LONGEST_PATH, 0);
    if (length == 0 || length >= LONGEST_PATH)
        return NULL;
    /* It comes as \\?\C:\folder or \\?\UNC\server\share. */
    bool is_shared = wcsncmp(wide, L"\\\\?\\UNC\\", 8) == 0;
    if (is_shared)
        wide[6] = L'\\';
    return g_utf16_to_utf8(wide + (is_shared ? 6 : 4), -1, NULL, NULL, NULL);
}

char *dk_platform_real_path(const char *path)
{
    int descriptor = open_to_ask(path);
    char *real = NULL;
    if (descriptor >= 0) {
        real = final_path(descriptor);
        _close(descriptor);
    }
    return real ? real : g_canonicalize_filename(path, NULL);
}

void dk_platform_return_large_blocks(void)
{
}

/* Windows gives large pages to privileged accounts only. */
void dk_platform_prefer_huge_pages(void *block G_GNUC_UNUSED, size_t size G_GNUC_UNUSED)
{
}

void dk_platform_await_input(int socket, int milliseconds)
{
    WSAPOLLFD watch = {.fd = (SOCKET)socket, .events = POLLIN};
    WSAPoll(&watch, 1, milliseconds);
}

bool dk_platform_is_terminal(int descriptor)
{
    DWORD mode;
    return console.takes_escapes && GetConsoleMode(handle_of(descriptor), &mode);
}

static const char *_Atomic stop_request;

static BOOL WINAPI note_event(DWORD event)
{
    bool is_key = event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
    const char *key = event == CTRL_C_EVENT ? "Ctrl-C" : "Ctrl-Break";
    /* A second request is left to Windows, which ends the process at once. */
    if (atomic_exchange(&stop_request, is_key ? key : "the console's closing")) {
        restore_console();
        return FALSE;
    }
    /* A closing console ends the process when this returns, or else after a few seconds. */
    if (!is_key)
        Sleep(INFINITE);
    return TRUE;
}

void dk_platform_catch_signals(void)
{
    SetConsoleCtrlHandler(note_event, TRUE);
}

const char *dk_platform_stop_request(void)
{
    return stop_request;
}

#endif
