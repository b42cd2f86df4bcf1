/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/file_list.h"

#include "tools/command.h"
#include "tools/file_names.h"

#include <sys/stat.h>

struct search {
    GArray *files;
    const char *const *suffixes;
    const char *output;
    gboolean complete;
    guint others; /* So many files have other suffixes, and this is the first. */
    char *first_other;
};

static gboolean is_sequence(const char *input) {
    return name_is_numbered(input) && !g_file_test(input, G_FILE_TEST_EXISTS);
}

gboolean file_list_is_plural(const char *input) {
    return is_sequence(input) ||
           (!g_str_equal(input, "-") && g_file_test(input, G_FILE_TEST_IS_DIR));
}

static void add(struct search *search, const char *path, const char *name, guint64 number) {
    const ListedFile file = {g_strdup(path), g_strdup(name), number};
    g_array_append_val(search->files, file);
}

static int compare_names(gconstpointer a, gconstpointer b) {
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

/* The name f9 comes before f10. A folder that cannot be read has no names. */
static GPtrArray *sorted_names(struct search *search, const char *folder) {
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) error = NULL;
    g_autoptr(GDir) entries = g_dir_open(folder, 0, &error);
    if (!entries) {
        complain("%s", error->message);
        search->complete = FALSE;
        return names;
    }
    for (const char *name; (name = g_dir_read_name(entries));)
        g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, compare_names);
    return names;
}

static gboolean are_one_file(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* `within` is the folder's path from the one that was named. */
static void add_folder(struct search *search, const char *folder, const char *within) {
    g_autoptr(GPtrArray) names = sorted_names(search, folder);
    for (guint i = 0; i < names->len; i++) {
        const char *entry = names->pdata[i];
        g_autofree char *path = g_build_filename(folder, entry, NULL);
        g_autofree char *name = g_build_filename(within, entry, NULL);
        const gboolean is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
        if (entry[0] == '.' || (is_folder && are_one_file(path, search->output)))
            continue;
        if (is_folder && !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            add_folder(search, path, name);
        else if (is_folder)
            complain("%s is left out, since it is a link to a folder", path);
        else if (name_has_suffix(entry, search->suffixes))
            add(search, path, name, search->files->len);
        else if (search->others++ == 0)
            search->first_other = g_strdup(path);
    }
}

static int compare_numbers(const void *a, const void *b) {
    const ListedFile *first = a, *second = b;
    return (first->number > second->number) - (first->number < second->number);
}

static void add_sequence(struct search *search, const char *input) {
    g_autofree char *folder = g_path_get_dirname(input), *numbered = g_path_get_basename(input);
    g_autoptr(GPtrArray) names = sorted_names(search, folder);
    const guint start = search->files->len;
    for (guint i = 0; i < names->len; i++) {
        guint64 number;
        if (name_find_number(numbered, names->pdata[i], &number)) {
            g_autofree char *path = name_with_number(input, number);
            add(search, path, names->pdata[i], number);
        }
    }
    const guint count = search->files->len - start;
    if (count == 0)
        return;
    ListedFile *files = &g_array_index(search->files, ListedFile, start);
    qsort(files, count, sizeof *files, compare_numbers);
    for (guint i = 1; i < count; i++) {
        if (files[i].number != files[i - 1].number + 1)
            complain("the sequence has a gap between %s and %s", files[i - 1].path, files[i].path);
    }
}

static void add_input(struct search *search, const char *input) {
    const guint before = search->files->len;
    if (!file_list_is_plural(input)) {
        g_autofree char *name = g_path_get_basename(input);
        add(search, input, name, before);
    } else if (is_sequence(input)) {
        add_sequence(search, input);
    } else {
        add_folder(search, input, "");
    }
    if (search->files->len == before) {
        complain("%s: there is no file to read", input);
        search->complete = FALSE;
    }
}

static void clear_file(gpointer data) {
    ListedFile *file = data;
    g_free(file->path);
    g_free(file->name);
}

GArray *file_list_new(char *const *inputs, gsize count, const char *const *suffixes,
                      const char *output, gboolean *complete) {
    struct search search = {.files = g_array_new(FALSE, FALSE, sizeof(ListedFile)),
                            .suffixes = suffixes,
                            .output = output,
                            .complete = TRUE};
    g_array_set_clear_func(search.files, clear_file);
    for (gsize i = 0; i < count; i++)
        add_input(&search, inputs[i]);
    if (search.others == 1)
        complain("%s is left out, since it is of another kind", search.first_other);
    else if (search.others)
        complain("%s and %u more are left out, since they are of other kinds", search.first_other,
                 search.others - 1);
    g_free(search.first_other);
    *complete = search.complete;
    return search.files;
}
