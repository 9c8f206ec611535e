#include "harness/engine/plugin_loader.h"

#include <dlfcn.h>
#include <string.h>

#include "common/clock.h"
#include "common/error.h"
#include "common/file_output.h"
#include "common/text.h"
#include "harness/engine/filter_traits.h"
#include "harness/engine/plugin_guard.h"
#include "harness/engine/variant_groups.h"

#define ENTRY_SYMBOL "bloomlab_plugin"
#define NAME_PATTERN "[A-Za-z0-9][A-Za-z0-9_.-]*"

static constexpr guint MAX_VERSION_LENGTH = 80;

const option_spec plugin_options[] = {
    {.name = "plugin",
     .value_name = "[NAME=]PATH",
     .is_repeatable = true,
     .help = "Load a filter from this shared library, and measure it too; NAME renames it"},
    {.name = "plugin-timeout",
     .value_name = "TIME",
     .help = "Stop if a plugin takes this long for one batch of keys (default: 60s)"},
    {},
};

static GSList *plugins; /* of loaded_plugin */

const loaded_plugin *get_plugin(size_t index) {
    return g_slist_nth_data(plugins, (guint)index);
}

const loaded_plugin *find_plugin(const char *name) {
    for (const GSList *node = plugins; name && node; node = node->next)
        if (g_ascii_strcasecmp(((const loaded_plugin *)node->data)->variant.name, name) == 0)
            return node->data;
    return nullptr;
}

/* A file named a=b.so is given as ./a=b.so. */
const char *get_plugin_path(const char *argument) {
    const size_t length = strcspn(argument, "=/");
    return argument[length] == '=' ? argument + length + 1 : argument;
}

static const char *compute_file_sha256(const char *path, GError **error) {
    g_autofree char *contents = nullptr;
    gsize size_bytes = 0;
    if (is_special_file(path)) {
        set_error(error, "%s is not a regular file", path);
        return nullptr;
    }
    if (!g_file_get_contents(path, &contents, &size_bytes, nullptr)) {
        set_errno_error(error, "read", path);
        return nullptr;
    }
    g_autofree char *digest =
        g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)contents, size_bytes);
    return g_intern_string(digest);
}

/* A plugin's own functions take precedence over those of bloomlab's libraries, such as zlib's
 * crc32(). That would also bypass a replaced malloc(), in some of its callers only. */
static int get_binding_flag(void) {
#ifdef __SANITIZE_ADDRESS__
    return 0;
#else
    return g_getenv("LD_PRELOAD") ? 0 : RTLD_DEEPBIND;
#endif
}

static bool read_entry(loaded_plugin *plugin, GError **error) {
    /* Without a slash, dlopen() would search the system's directories. */
    g_autofree char *path =
        g_strconcat(strchr(plugin->path, '/') ? "" : "./", plugin->path, nullptr);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | get_binding_flag());
    if (!library)
        return set_error(error, "cannot load it: %s",
                         dlerror()); /* NOLINT(concurrency-mt-unsafe) */
    const bl_plugin_entry *entry = dlsym(library, ENTRY_SYMBOL);
    if (!entry)
        return set_error(error,
                         "it lacks the symbol " ENTRY_SYMBOL ", which BL_DEFINE_PLUGIN defines");
    if (entry->abi_version != BL_PLUGIN_ABI_VERSION)
        return set_error(error,
                         "it has plugin ABI version %u, and this bloomlab has %d; compile it with "
                         "this version's bloomlab_plugin.h",
                         entry->abi_version, BL_PLUGIN_ABI_VERSION);
    plugin->entry = *entry;
    memcpy(&plugin->calls, entry->plugin, MIN(entry->plugin_bytes, sizeof plugin->calls));
    bool has_unknown_feature = plugin->calls.flags & ~(uint64_t)BL_PLUGIN_THREAD_SAFE;
    for (size_t i = sizeof plugin->calls; i < entry->plugin_bytes; i++)
        has_unknown_feature |= ((const uint8_t *)entry->plugin)[i] != 0;
    return !has_unknown_feature ||
           set_error(error, "it sets a member or flag that bloomlab %s does not have",
                     bl_version());
}

static bool check_members(const bl_plugin *calls, GError **error) {
    const struct {
        bool is_met;
        const char *text;
    } rules[] = {
        {calls->name, "lacks .name"},
        {calls->create, "lacks .create"},
        {calls->destroy, "lacks .destroy"},
        {calls->get_size_bytes, "lacks .get_size_bytes"},
        {calls->may_contain, "lacks .may_contain"},
        {calls->add || calls->build_column, "lacks .add, or .build_column for a static filter"},
        {!calls->build_column ||
             !(calls->add || calls->add_column || calls->add_column_concurrently || calls->remove),
         "has .build_column, which makes it static, and also a call that adds or removes keys"},
        {calls->remove || !calls->remove_column, "has .remove_column without .remove"},
        {!calls->hash_key == !calls->may_contain_hash,
         "has only one of .hash_key and .may_contain_hash"},
        {!calls->add_column_concurrently || (calls->flags & BL_PLUGIN_THREAD_SAFE),
         "has .add_column_concurrently without BL_PLUGIN_THREAD_SAFE"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        if (!rules[i].is_met)
            return set_error(error, "BL_DEFINE_PLUGIN %s", rules[i].text);
    return true;
}

static bool check_name(const char *name, GError **error) {
    g_autofree char *lowercase_name = g_ascii_strdown(name, -1);
    g_autoptr(GStrvBuilder) group_members = g_strv_builder_new();
    if (strlen(name) >= sizeof(bl_shape){}.variant ||
        !g_regex_match_simple("^" NAME_PATTERN "\\z", name, G_REGEX_RAW, 0))
        return set_error(error,
                         "the name '%s' must be 1 to 63 letters, digits, '-', '_' and '.', "
                         "and start with a letter or digit",
                         name);
    const char *owner = find_plugin(name)                                  ? "another plugin"
                        : bl_variant_named(lowercase_name)                 ? "a built-in variant"
                        : expand_variant_group(name, false, group_members) ? "a group of variants"
                                                                           : nullptr;
    return !owner || set_error(error, "'%s' is the name of %s; rename it with --plugin NAME=PATH",
                               name, owner);
}

static uint32_t get_capabilities(const bl_plugin *calls) {
    return CAPABILITY_IS_PLUGIN | BL_MEASURE_ONLY | BL_HAS_OWN_HASH |
           (calls->flags & BL_PLUGIN_THREAD_SAFE ? 0 : CAPABILITY_IS_SINGLE_THREADED) |
           (calls->remove ? BL_CAN_REMOVE : 0) | (calls->get_model_fpr ? BL_HAS_MODEL : 0) |
           (calls->get_probe_count ? BL_IS_BLOOM : 0) | (calls->build_column ? BL_IS_STATIC : 0) |
           (calls->add_column_concurrently ? BL_CAN_ADD_CONCURRENTLY : 0);
}

static bool read_plugin(loaded_plugin *plugin, const char *argument, GError **error) {
    if (!read_entry(plugin, error) || !check_members(&plugin->calls, error))
        return false;
    const char *path = get_plugin_path(argument);
    g_autofree char *name = path == argument ? g_strdup(plugin->calls.name)
                                             : g_strndup(argument, (gsize)(path - 1 - argument));
    g_autofree char *version =
        abbreviate_text(plugin->calls.version ? plugin->calls.version : "", MAX_VERSION_LENGTH);
    plugin->version = g_intern_string(version);
    plugin->forms[0] = g_intern_string(name);
    plugin->variant = (bl_variant_info){plugin->forms[0], "a plugin", "", plugin->forms,
                                        .capabilities = get_capabilities(&plugin->calls)};
    return check_name(name, error);
}

bool load_plugin(const char *argument, GError **error) {
    g_autofree loaded_plugin *plugin = g_new0(loaded_plugin, 1);
    plugin->path = g_intern_string(get_plugin_path(argument));
    plugin->sha256 = compute_file_sha256(plugin->path, error);
    g_autofree char *printable_path = escape_unprintable(plugin->path);
    watch_plugin(&(plugin_watch){printable_path, .activity = "while it was loaded"});
    const bool is_loaded = plugin->sha256 && read_plugin(plugin, argument, error);
    unwatch_plugin();
    if (is_loaded)
        plugins = g_slist_append(plugins, g_steal_pointer(&plugin));
    else
        g_prefix_error(error, "--plugin '%s': ", argument);
    return is_loaded;
}

bool load_plugin_options(const option_set *options, GError **error) {
    static constexpr double_range TIMEOUT_RANGE = {
        .unit = NUMBER_NANOSECONDS, .min = 1e8, .max = 1e15};
    double timeout_ns = 0;
    if (!get_option_double(options, "plugin-timeout", TIMEOUT_RANGE, &timeout_ns, error))
        return false;
    if (timeout_ns > 0)
        set_plugin_timeout(timeout_ns / NS_PER_SECOND);
    for (const char *const *argument = get_option_texts(options, "plugin"); argument && *argument;
         argument++)
        if (!load_plugin(*argument, error))
            return false;
    return true;
}
