#include "keyring/keyring.h"

#include "base/cache.h"
#include "keyring/key_text.h"
#include "store/auth/command.h"
#include "store/path.h"
#include "store/settings_file.h"
#include "store/store.h"

struct pq_keyring {
    pq_keyring_options options;
    pq_key_file *file;
    pq_buffer aad_prefix;
    pq_cache *answers; /* of the command; none is ever dropped */
};

static pq_status read_key_file(pq_keyring *keyring, pq_error *err)
{
    PQ_AUTO_FREE char *path = pq_path_of_setting(keyring->options.key_file);
    PQ_AUTO_BUFFER pq_buffer text = {0};
    PQ_TRY(pq_secret_file_read(path, &text, err));
    if (pq_key_file_parse(pq_buffer_bytes(&text), &keyring->file, err) != PQ_OK)
        return pq_fail_at(err, "%s", path);
    return PQ_OK;
}

static pq_status read_options(pq_keyring *keyring, pq_error *err)
{
    const pq_keyring_options *options = &keyring->options;
    if (options->key_file && read_key_file(keyring, err) != PQ_OK)
        return pq_fail_at(err, "-o key_file");
    pq_bytes prefix = pq_bytes_of(options->aad_prefix ? options->aad_prefix : "");
    if (!pq_key_text_has_form(prefix))
        pq_buffer_add(&keyring->aad_prefix, prefix.data, prefix.size);
    else if (pq_key_text_decode(prefix, &keyring->aad_prefix, err) != PQ_OK)
        return pq_fail_at(err, "-o aad_prefix");
    return PQ_OK;
}

pq_status pq_keyring_open(const pq_keyring_options *options, pq_keyring **out, pq_error *err)
{
    *out = NULL;
    if (!options->key_file && !options->key_command)
        return PQ_OK;
    *out = pq_alloc(1, sizeof **out);
    **out = (pq_keyring){.options = *options, .answers = pq_cache_new(INT64_MAX)};
    pq_status status = read_options(*out, err);
    if (status != PQ_OK)
        pq_keyring_close(PQ_STEAL(*out));
    return status;
}

void pq_keyring_close(pq_keyring *keyring)
{
    if (!keyring)
        return;
    pq_release(keyring->file);
    pq_buffer_free(&keyring->aad_prefix);
    pq_cache_free(keyring->answers);
    free(keyring);
}

pq_status pq_keyring_check_allowed(const pq_keyring *keyring, pq_error *err)
{
    if (keyring && keyring->options.refusal)
        return pq_fail(err, PQ_REFUSED, "%s", keyring->options.refusal);
    return PQ_OK;
}

bool pq_keyring_trusts_footers(const pq_keyring *keyring)
{
    return keyring && keyring->options.trusts_footers;
}

bool pq_keyring_may_have_other(const pq_keyring *keyring, const pq_aes_key *keys, size_t count)
{
    return keyring &&
           (keyring->options.key_command || pq_key_file_has_other(keyring->file, keys, count));
}

pq_bytes pq_keyring_aad_prefix(const pq_keyring *keyring)
{
    return keyring ? pq_buffer_bytes(&keyring->aad_prefix) : (pq_bytes){0};
}

typedef struct {
    pq_aes_key key;
    char *fault; /* if there is no key */
} answer;

static void destroy_answer(void *object)
{
    free(((answer *)object)->fault);
}

typedef struct {
    const pq_keyring *keyring;
    pq_bytes input;
    const pq_cancel *cancel;
} question;

static pq_status run_command(void *context, void **object, size_t *bytes, pq_error *err)
{
    const question *asked = context;
    const pq_keyring_options *options = &asked->keyring->options;
    uint64_t seconds =
        options->timeout_seconds ? options->timeout_seconds : PQ_USUAL_TIMEOUT_SECONDS;
    PQ_AUTO answer *given = pq_shared_new(sizeof *given, destroy_answer);
    PQ_AUTO_BUFFER pq_buffer output = {0};
    /* People type the key itself where the command should be. */
    pq_command_line line = {options->key_command, asked->input, -1, seconds * 1000,
                            .may_be_secret = true};
    pq_status status = pq_command_output(line, asked->cancel, &output, err);
    if (status == PQ_CANCELLED)
        return status;
    if (status == PQ_OK && !output.size)
        status = pq_fail(err, PQ_INVALID, "it printed nothing");
    if (status == PQ_OK && pq_key_text_parse(pq_buffer_bytes(&output), &given->key, err) != PQ_OK)
        status = pq_fail_at(err, "what it printed");
    if (status != PQ_OK)
        given->fault = pq_strdup(err->message);
    *bytes = sizeof *given;
    *object = PQ_STEAL(given);
    return PQ_OK;
}

static pq_status ask(question *asked, answer **out, pq_error *err)
{
    return pq_cache_get(asked->keyring->answers, asked->input, run_command, asked, asked->cancel,
                        (void **)out, err);
}

static pq_status ask_for_outer_key(void *context, void **object, size_t *bytes, pq_error *err)
{
    *bytes = sizeof(answer);
    return ask(context, (answer **)object, err);
}

static bool opens(const pq_wanted_key *wanted, const pq_aes_key *given)
{
    pq_aes_key key = pq_key_material_unwrap(wanted->material, *given);
    return wanted->fits(wanted->context, &key);
}

static pq_status try_answer(const pq_wanted_key *wanted, const answer *given, pq_error *err)
{
    if (given->fault)
        return pq_fail(err, PQ_REFUSED, "-o key_command: %s", given->fault);
    return opens(wanted, &given->key) ? PQ_OK : PQ_DENIED;
}

/* Under double wrapping, all the files of a job have the same outer key, so one answer serves them
 * all. It does not if the command prints data keys, and then it is asked for each. */
static pq_status try_command(pq_keyring *keyring, const pq_wanted_key *wanted,
                             const pq_cancel *cancel, pq_error *err)
{
    const pq_key_material *material = wanted->material;
    pq_bytes metadata = pq_buffer_bytes(&material->text);
    question asked = {keyring, metadata.size ? metadata : pq_bytes_of(wanted->names[0]), cancel};
    const char *outer = pq_key_material_outer_key(material);
    if (outer) {
        PQ_AUTO_BUFFER pq_buffer key = {0};
        pq_buffer_printf(&key, "%s%c%s", material->id, '\0', outer);
        PQ_AUTO answer *shared = NULL;
        PQ_TRY(pq_cache_get(keyring->answers, pq_buffer_bytes(&key), ask_for_outer_key, &asked,
                            cancel, (void **)&shared, err));
        pq_status status = try_answer(wanted, shared, err);
        if (status != PQ_DENIED)
            return status;
    }
    PQ_AUTO answer *own = NULL;
    PQ_TRY(ask(&asked, &own, err));
    return try_answer(wanted, own, err);
}

/* `*tried` is the last name under which the file had a key. */
static pq_status try_file(const pq_keyring *keyring, pq_wanted_key *wanted, const char **tried)
{
    for (size_t i = 0; i <= wanted->name_count; i++) {
        const char *name = i ? wanted->names[i - 1] : wanted->material->id;
        size_t count;
        const pq_aes_key *keys = pq_key_file_find(keyring->file, name, &count);
        for (size_t n = 0; n < count; n++, *tried = name)
            if (opens(wanted, &keys[n])) {
                wanted->taken = &keys[n];
                return PQ_OK;
            }
    }
    return *tried ? PQ_DENIED : PQ_NOT_FOUND;
}

static pq_status fail_wrong_key(const pq_keyring *keyring, const pq_key_material *material,
                                const char *name, const char *tried, pq_error *err)
{
    PQ_AUTO_BUFFER pq_buffer words = {0};
    pq_buffer_printf(&words, "the key for %.200s", name);
    if (tried && strcmp(tried, name) != 0)
        pq_buffer_printf(&words, ", given as %.200s,", tried);
    pq_buffer_printf(&words, " does not fit: it is the wrong key%s, or the file was changed",
                     keyring->aad_prefix.size ? " or the wrong -o aad_prefix" : "");
    if (material->json && !keyring->options.key_command)
        pq_buffer_add_text(&words, "; only -o key_command can undo a KMS's own wrapping");
    return pq_fail(err, PQ_DENIED, "%s", pq_buffer_text(&words));
}

pq_status pq_keyring_find(pq_keyring *keyring, pq_wanted_key *wanted, const pq_cancel *cancel,
                          pq_error *err)
{
    const pq_key_material *material = wanted->material;
    const char *name = *material->id ? material->id : wanted->names[0], *tried = NULL;
    pq_status status = keyring ? try_file(keyring, wanted, &tried) : PQ_NOT_FOUND;
    /* A mere reference to key material tells the command nothing. */
    if (status != PQ_OK && keyring && keyring->options.key_command &&
        !pq_key_material_reference(material)) {
        tried = NULL;
        status = try_command(keyring, wanted, cancel, err);
    }
    const char *quote = *name == '#' ? "'" : ""; /* or the line would be a comment */
    if (status == PQ_NOT_FOUND)
        return pq_fail(
            err, status,
            "its key is missing: put the line \"%s%.400s%s = hex:KEY\" in -o key_file, or "
            "use -o key_command",
            quote, name, quote);
    if (status == PQ_DENIED)
        return fail_wrong_key(keyring, material, name, tried, err);
    return status == PQ_REFUSED ? pq_fail_at(err, "the key for %.200s is missing", name) : status;
}
