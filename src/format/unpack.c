#include "format/unpack.h"

#include "base/interrupt.h"
#include "base/listing.h"
#include "format/archive.h"

#include <xxhash.h>
#define ZLIB_CONST
#include <zlib.h>

enum {
    PIECE_SIZE = 256 * 1024,
    MOST_MEMBERS = 100000,
    MEMBERS_LISTED = 10,
};

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(z_stream, inflateEnd)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(XXH3_state_t, XXH3_freeState)

static bool shows(DkFile *file, int64_t offset, const char *bytes)
{
    char found[32];
    size_t size = strlen(bytes);
    return dk_file_size(file) >= offset + (int64_t)size &&
           dk_file_read(file, offset, found, size, NULL) && memcmp(found, bytes, size) == 0;
}

/* With zlib, since libarchive does not verify a gzip file's checksum. */
static bool gunzip(DkFile *file, DkFile *out, const DkReading *reading, GError **error)
{
    g_autofree unsigned char *input = g_malloc(2 * PIECE_SIZE);
    unsigned char *output = input + PIECE_SIZE;
    g_auto(z_stream) stream = {0};
    int status = inflateInit2(&stream, MAX_WBITS + 16);
    int64_t offset = 0;
    while (status == Z_OK || status == Z_STREAM_END) {
        if (stream.avail_in == 0) {
            stream.avail_in = (uInt)MIN(dk_file_size(file) - offset, PIECE_SIZE);
            stream.next_in = input;
            if (stream.avail_in == 0 && status == Z_STREAM_END)
                return true;
            if (!dk_file_read(file, offset, input, stream.avail_in, error))
                return false;
            offset += stream.avail_in;
        }
        /* Padding or another stream may follow. */
        if (status == Z_STREAM_END && *stream.next_in == 0) {
            stream.next_in++;
            stream.avail_in--;
            continue;
        }
        if (status == Z_STREAM_END)
            inflateReset(&stream);
        stream.next_out = output;
        stream.avail_out = PIECE_SIZE;
        status = inflate(&stream, Z_NO_FLUSH);
        if (!dk_file_append(out, output, PIECE_SIZE - stream.avail_out, error) ||
            !dk_reading_check_size(reading, offset - stream.avail_in, dk_file_size(out), error))
            return false;
    }
    return dk_fail(error, "it is damaged or incomplete (%s)", stream.msg ? stream.msg : "no end");
}

static bool copy_member(DkArchive *archive, DkFile *out, GError **error)
{
    g_autofree char *bytes = g_malloc(PIECE_SIZE);
    int64_t count;
    while ((count = dk_archive_read(archive, bytes, PIECE_SIZE, error)) > 0) {
        if (!dk_file_append(out, bytes, (size_t)count, error))
            return false;
    }
    return count == 0;
}

static bool expand_stream(DkFile *file, DkFile *out, const DkReading *reading, GError **error)
{
    g_autoptr(DkArchive) archive = dk_archive_open(file, DK_ARCHIVE_STREAM, reading, error);
    const char *name;
    return archive && dk_archive_next(archive, &name, error) &&
           (!name || copy_member(archive, out, error));
}

static bool is_gzip(DkFile *file)
{
    return shows(file, 0, "\x1F\x8B");
}

static bool is_compressed(DkFile *file)
{
    return is_gzip(file) || shows(file, 0, "\x28\xB5\x2F\xFD") ||
           shows(file, 0, "\x50\x2A\x4D\x18") || shows(file, 0, "\3757zXZ") ||
           (shows(file, 0, "BZh") && shows(file, 4, "1AY&SY"));
}

static bool decompress(DkFile **file, const DkReading *reading, GError **error)
{
    if (!is_compressed(*file))
        return true;
    g_autoptr(DkFile) packed = *file;
    *file = dk_file_private(error);
    return *file && (is_gzip(packed) ? gunzip : expand_stream)(packed, *file, reading, error) &&
           dk_file_check_unchanged(packed, error);
}

static void clear_input(void *item)
{
    dk_file_free(((DkInput *)item)->file);
    g_free(((DkInput *)item)->name);
}

static int compare_inputs(const void *one, const void *other)
{
    return dk_paths_compare(((const DkInput *)one)->name, ((const DkInput *)other)->name);
}

static bool is_wanted(const char *member, const char *pattern)
{
    g_autofree char *base = g_path_get_basename(member);
    if (*base == '.' || g_str_has_prefix(member, "__MACOSX/"))
        return false;
    return !pattern || g_pattern_match_simple(pattern, member) ||
           g_pattern_match_simple(pattern, base);
}

/* Counts the wanted members, and lists the first names. Office files are zip archives too. */
static bool look_into(DkArchive *archive, const char *pattern, size_t *count, GString *names,
                      bool *is_office, GError **error)
{
    const char *member;
    for (size_t seen = 0; dk_archive_next(archive, &member, error); seen++) {
        if (!member)
            return true;
        if (seen == MOST_MEMBERS)
            return dk_fail(error, "it holds more than the limit of %d files", MOST_MEMBERS);
        if (g_str_equal(member, "META-INF/manifest.xml"))
            return dk_fail(error, "it is an OpenDocument file; save it as .xlsx or CSV");
        *is_office |= g_ascii_strcasecmp(member + (*member == '/'), "_rels/.rels") == 0;
        *count += is_wanted(member, pattern);
        if (seen <= MEMBERS_LISTED)
            g_string_append_printf(names, "%s%s", seen ? ", " : "",
                                   seen < MEMBERS_LISTED ? member : "...");
    }
    return false;
}

/* They share one private file, since a process may hold only so many open. */
static bool take_members(DkArchive *archive, const char *name, const DkReading *reading,
                         GArray *inputs, GError **error)
{
    g_autoptr(DkFile) contents = dk_file_private(error);
    for (const char *member; contents && dk_archive_next(archive, &member, error);) {
        if (!member) {
            g_array_sort(inputs, compare_inputs);
            return true;
        }
        if (!is_wanted(member, reading->member))
            continue;
        int64_t start = dk_file_size(contents);
        if (!copy_member(archive, contents, error))
            return false;
        DkInput input = {dk_file_slice(contents, start, dk_file_size(contents) - start),
                         g_strconcat(name, "/", member, NULL)};
        g_array_append_val(inputs, input);
    }
    return false;
}

/* Adds nothing for a file that is no archive. */
static bool extract(DkFile *file, const char *name, const DkReading *reading, GArray *inputs,
                    GError **error)
{
    bool is_zip = shows(file, 0, "PK\3\4") || shows(file, 0, "PK\5\6");
    char first_of_padding = 1;
    bool is_tar = shows(file, 257, "ustar") &&
                  dk_file_read(file, 500, &first_of_padding, 1, NULL) && !first_of_padding;
    if (!is_zip && !is_tar)
        return true;
    DkArchiveKind kind = is_zip ? DK_ARCHIVE_ZIP : DK_ARCHIVE_TAR;
    g_autoptr(DkArchive) listing = dk_archive_open(file, kind, reading, error);
    g_autoptr(GString) names = g_string_new(NULL);
    size_t count = 0;
    bool is_office = false;
    if (!listing || !look_into(listing, reading->member, &count, names, &is_office, error))
        return false;
    if (is_office)
        return true;
    if (names->len == 0)
        return dk_fail(error, "the archive is empty");
    if (count == 0 || (count > 1 && !reading->member))
        return dk_fail(error, "it holds %s; choose with --member NAME, which may have * in it",
                       names->str);
    g_autoptr(DkArchive) archive = dk_archive_open(file, kind, reading, error);
    return archive && take_members(archive, name, reading, inputs, error) &&
           dk_file_check_unchanged(file, error);
}

GArray *dk_unpack(DkFile *file, const char *name, const DkReading *reading, GError **error)
{
    g_autoptr(DkFile) plain = file;
    g_autoptr(GArray) inputs = g_array_new(FALSE, FALSE, sizeof(DkInput));
    g_array_set_clear_func(inputs, clear_input);
    if (!decompress(&plain, reading, error) || !extract(plain, name, reading, inputs, error)) {
        dk_fail_within(error, "%s: ", name);
        return NULL;
    }
    if (inputs->len == 0) {
        DkInput input = {g_steal_pointer(&plain), g_strdup(name)};
        g_array_append_val(inputs, input);
    }
    for (const DkInput *input = (void *)inputs->data;
         input < &g_array_index(inputs, DkInput, inputs->len); input++) {
        if (is_compressed(input->file)) {
            dk_fail(error, "%s is packed twice over; unpack it once first", input->name);
            return NULL;
        }
    }
    return g_steal_pointer(&inputs);
}

int64_t dk_inputs_size(const GArray *inputs)
{
    int64_t size = 0;
    for (guint i = 0; i < inputs->len; i++)
        size += dk_file_size(g_array_index(inputs, DkInput, i).file);
    return size;
}

char *dk_inputs_checksum(const GArray *inputs, int64_t size, GError **error)
{
    g_autoptr(XXH3_state_t) state = XXH3_createState();
    g_autofree char *bytes = g_malloc(PIECE_SIZE);
    XXH3_128bits_reset(state);
    for (guint i = 0; i < inputs->len; i++) {
        DkFile *file = g_array_index(inputs, DkInput, i).file;
        int64_t end = MIN(dk_file_size(file), size);
        for (int64_t offset = 0; offset < end; offset += PIECE_SIZE) {
            size_t count = (size_t)MIN(end - offset, PIECE_SIZE);
            if (!dk_keep_going(error) || !dk_file_read(file, offset, bytes, count, error))
                return NULL;
            XXH3_128bits_update(state, bytes, count);
        }
        size -= end;
    }
    XXH128_hash_t hash = XXH3_128bits_digest(state);
    return g_strdup_printf("%016" G_GINT64_MODIFIER "x%016" G_GINT64_MODIFIER "x",
                           (guint64)hash.high64, (guint64)hash.low64);
}
