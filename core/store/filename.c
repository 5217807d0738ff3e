#include "store/filename.h"

#include <ctype.h>
#include <strings.h>

#define DIGITS "0123456789"
#define HADOOP_COPY "._COPYING_"

/* Each list is of words in lower case, with a space after each. */
static const char parquet_words[] = "parquet parq pq pqt geoparquet ";

/* After a Parquet extension, these nearly always name the codec of the pages, as in pandas's
 * df.parquet.gzip. If the whole file is packed instead, opening it says so. */
static const char packing_words[] =
    "gz gzip snappy sz zst zstd lz4 lz4_raw br brotli lzo bz2 xz deflate uncompressed zip 7z tar ";
static const char archive_words[] = "zip 7z tar ";

/* Of editors and people, and then of browsers, rclone, WinSCP, gsutil and other copiers. */
static const char spare_words[] =
    "bak backup bkp old orig save swp swo tmp temp "
    "partial crdownload download filepart inprogress progress uploading incomplete pending gstmp "
    "opdownload minio qb ";

/* These mean the same in the middle of a name, unlike the "pending" of orders.pending.0001. */
static const char surely_spare_words[] = "bak tmp inprogress ";

/* These only save a probe, which in a remote folder of many such files is a request for each. */
static const char other_words[] =
    "crc md5 sha1 sha256 sha512 dvc lock log txt md rst html htm xml yaml yml toml ini csv tsv "
    "json jsonl ndjson geojson avro orc arrow feather puffin npy npz pkl pt safetensors h5 nc "
    "xls xlsx pdf py ipynb sql sh jpg jpeg png gif webp svg tif tiff wav mp3 flac ogg mp4 "
    "tgz gguf onnx pth ckpt db sqlite duckdb pem key crt cfg conf php asp aspx jsp cgi js css ico ";

static bool is_one_of(const char *words, const char *text, size_t length)
{
    for (const char *end; length && (end = strchr(words, ' ')); words = end + 1)
        if ((size_t)(end - words) == length && strncasecmp(words, text, length) == 0)
            return true;
    return false;
}

static bool ends_with(const char *name, const char *suffix)
{
    size_t length = strlen(name), tail = strlen(suffix);
    return length >= tail && strcmp(name + length - tail, suffix) == 0;
}

static size_t count_letters(const char *text)
{
    size_t count = 0;
    while (isalpha((uint8_t)text[count]))
        count++;
    return count;
}

/* The length of a name up to the end of its first Parquet extension, or 0 if it has none. */
static size_t parquet_stem(const char *name)
{
    for (const char *dot = name; (dot = strchr(dot, '.')); dot++) {
        size_t letters = count_letters(dot + 1);
        if (is_one_of(parquet_words, dot + 1, letters))
            return (size_t)(dot + 1 - name) + letters;
    }
    return 0;
}

/* A URL's query is passed over: wget keeps it in the name, as in x.parquet?download=true. */
static bool has_word(const char *words, const char *text)
{
    for (size_t length; *text; text += PQ_MAX(length, 1)) {
        length = *text == '?' ? strcspn(text, ".") : count_letters(text);
        if (is_one_of(words, text, length))
            return true;
    }
    return false;
}

/* aws-cli and boto3 download to the name, a dot and 8 random hex digits of either case. A date is
 * 8 hex digits too, and so is a short hash, which is in one case. */
static bool is_aws_download(const char *extension, bool follows_parquet)
{
    if (strspn(extension, DIGITS "abcdefABCDEF") != 8 || extension[8])
        return false;
    bool lower = strpbrk(extension, "abcdef"), upper = strpbrk(extension, "ABCDEF");
    return follows_parquet ? lower || upper : lower && upper;
}

static bool is_spare(const char *name)
{
    if (ends_with(name, "~") || (name[0] == '#' && ends_with(name, "#")) ||
        ends_with(name, HADOOP_COPY))
        return true;
    const char *dot = strrchr(name, '.');
    if (!dot)
        return false;
    size_t stem = parquet_stem(name);
    /* Anywhere but at the very end, "part" numbers a shard. */
    return strcasecmp(dot, ".part") == 0 || has_word(spare_words, stem ? name + stem : dot) ||
           (!stem && has_word(surely_spare_words, strchr(name, '.'))) ||
           is_aws_download(dot + 1, stem);
}

/* The last extension that does not name a codec; empty if there is none. */
static pq_bytes format_extension(const char *name)
{
    const char *end = name + strlen(name);
    for (const char *dot; (dot = memrchr(name, '.', (size_t)(end - name))); end = dot) {
        size_t length = (size_t)(end - dot - 1);
        if (!is_one_of(packing_words, dot + 1, length))
            return (pq_bytes){(const uint8_t *)dot + 1, length};
    }
    return pq_bytes_of("");
}

bool pq_filename_has_extension(const char *name, const char *words)
{
    pq_bytes format = format_extension(name);
    return is_one_of(words, (const char *)format.data, format.size);
}

bool pq_filename_is_archive(const char *name)
{
    pq_bytes format = format_extension(name);
    const char *packings =
        format.size ? (const char *)format.data + format.size : name + strcspn(name, ".");
    return has_word(archive_words, packings);
}

pq_naming pq_filename_naming(const char *name)
{
    if (pq_filename_has_extension(name, parquet_words))
        return PQ_NAMED_PARQUET;
    if (is_spare(name))
        return PQ_NAMED_SPARE;
    bool is_other = pq_filename_has_extension(name, other_words);
    return is_other || pq_filename_is_archive(name) ? PQ_NAMED_OTHER : PQ_NAMED_NOTHING;
}

const char *pq_filename_ignored(const char *name, bool is_directory)
{
    if (name[0] == '.')
        return "its name starts with a dot";
    if (name[0] == '_' && !(is_directory && strchr(name, '=')))
        return "its name starts with an underscore";
    if (ends_with(name, HADOOP_COPY))
        return "Hadoop is still copying it";
    if (ends_with(name, "_$folder$"))
        return "it only marks a folder";
    if (is_directory && !strchr(name, '=') && (ends_with(name, ".tmp") || ends_with(name, ".bak")))
        return "it is named as a backup or as unfinished";
    if (is_directory)
        return strcmp(name, "lost+found") == 0 ? "it belongs to the file system" : NULL;
    switch (pq_filename_naming(name)) {
    case PQ_NAMED_SPARE: return "it is named as a backup or an unfinished file";
    case PQ_NAMED_OTHER: return "its extension is that of another format";
    default: return NULL;
    }
}

/* Spark ends the files of a Hive table with a counter, as in part-00000-UUID.c000. */
static bool is_counter(pq_bytes extension)
{
    const char *text = (const char *)extension.data;
    return extension.size == 4 && text[0] == 'c' && strspn(text + 1, DIGITS) == 3;
}

bool pq_filename_means_data(const char *name)
{
    pq_naming naming = pq_filename_naming(name);
    if (naming != PQ_NAMED_NOTHING)
        return naming == PQ_NAMED_PARQUET;
    /* A number after the extension tells a shard, and a word a marker, as in x.parquet.ok. */
    size_t stem = parquet_stem(name);
    if (stem)
        return name[stem] == '?' || strpbrk(name + stem, DIGITS);
    if (strchr(name, '='))
        return true;
    pq_bytes format = format_extension(name);
    if (format.size)
        return is_counter(format);
    return isdigit((uint8_t)name[0]) || strncmp(name, "part-", strlen("part-")) == 0;
}
