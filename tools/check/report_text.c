#include "../figures.h"
#include "../text.h"
#include "report.h"

enum { MOST_BAD = 100, MOST_OTHERS = 10, MOST_CLASSES = 20, MOST_COPIES = 4 };

#define LABEL "%-11s"

static void print_path(const findings *found, int64_t number)
{
    print_text(stdout, path_of(found, number).text);
}

static void print_rest(int64_t count, int64_t shown)
{
    if (count > shown)
        printf("  and %s more; --json lists them all\n", format_count(count - shown).text);
}

/* ---- What the dataset is like ---- */

static void print_counts(const char *label, const name_counts *names)
{
    printf(LABEL, label);
    for (int64_t i = 0; i < names->count; i++)
        printf("%s%s (%s)", i ? ", " : "", names->items[i].name,
               format_count(names->items[i].count).text);
    putchar('\n');
}

static void print_size(const findings *found, const char *which, const checked_file *file)
{
    printf(LABEL "%s %d x %d: ", "", which, file->width, file->height);
    print_path(found, file->number);
    putchar('\n');
}

static void print_sizes(const findings *found)
{
    const size_summary *sizes = &found->sizes;
    if (sizes->distinct == 1) {
        printf(LABEL "all %d x %d\n", "sizes", sizes->median.width, sizes->median.height);
        return;
    }
    printf(LABEL "%s different; median %d x %d; commonest %d x %d (%s)\n", "sizes",
           format_count(sizes->distinct).text, sizes->median.width, sizes->median.height,
           sizes->commonest.width, sizes->commonest.height,
           format_count(sizes->commonest_count).text);
    print_size(found, "smallest", &sizes->smallest);
    print_size(found, "largest", &sizes->largest);
}

static void print_recipe(const findings *found)
{
    const value_summary *values = &found->values;
    if (values->least <= values->most)
        printf(LABEL "%.10g to %.10g, as stored\n", "values", values->least, values->most);
    printf(LABEL "%s\n", "recipe", format_normalize(found).text);
    if (values->channels == 3 && !found->range)
        return;
    printf(LABEL "with --channels %d%s", "", values->channels, found->range ? " --range " : "");
    print_text(stdout, found->range ? found->range : "");
    putchar('\n');
}

static void print_class(const findings *found, class_size size, const char *note)
{
    printf("%16s  ", format_count(size.count).text);
    print_text(stdout, class_name(found, size.label, &(figure){0}));
    puts(note);
}

static void print_classes(const findings *found)
{
    const class_summary *classes = &found->classes;
    if (!found->has_labels) {
        printf(LABEL "none: the images have no labels\n", "classes");
        return;
    }
    int64_t low = classes->smallest.count;
    int64_t high = classes->largest.count;
    printf(LABEL "%s, ", "classes", format_count(pinfeed_source_class_count(found->source)).text);
    if (classes->empty_count > 0)
        printf("imbalanced: %s with no good file\n", format_count(classes->empty_count).text);
    else if (low == high)
        printf("with %s good file%s each\n", format_count(low).text, plural(low));
    else
        printf("with an imbalance of %s to 1\n", format_number((double)high / (double)low).text);

    if (classes->listed_count <= MOST_CLASSES) {
        for (int64_t i = 0; i < classes->listed_count; i++)
            print_class(found, classes->listed[i], "");
    } else if (low != high) {
        print_class(found, classes->smallest, " (the smallest)");
        print_class(found, classes->largest, " (the largest)");
    }
}

static void print_boxes(const findings *found)
{
    int64_t classes = pinfeed_source_class_count(found->source), empty = found->files_without_boxes;
    printf(LABEL "%s in %s class%s; at most %s in an image; %s image%s with none\n", "boxes",
           format_count(found->boxes).text, format_count(classes).text, classes == 1 ? "" : "es",
           format_count(found->most_boxes).text, format_count(empty).text, plural(empty));
}

/* ---- What is wrong with it ---- */

static void print_remarks(const findings *found, const char *title, const remark_list *list,
                          int64_t most)
{
    if (list->count == 0)
        return;
    printf("\n%s: %s\n", title, format_count(list->count).text);
    for (int64_t i = 0; i < list->count && i < most; i++) {
        fputs("  ", stdout);
        print_path(found, list->items[i].number);
        if (list->items[i].text) {
            fputs(": ", stdout);
            print_text(stdout, list->items[i].text);
        }
        putchar('\n');
    }
    print_rest(list->count, most);
}

static void print_copies(const findings *found, const checked_file *files, int64_t count)
{
    for (int64_t i = 0; i < count && i < MOST_COPIES; i++) {
        fputs(i ? " = " : "", stdout);
        print_path(found, files[i].number);
    }
    if (count > MOST_COPIES)
        printf(" = %s more", format_count(count - MOST_COPIES).text);
}

typedef enum group_kind { WITHIN_A_CLASS, BETWEEN_CLASSES, LEAK } group_kind;

static bool is_of_kind(const duplicate_group *group, group_kind kind)
{
    if (kind == LEAK)
        return group->foreign > 0;
    return group->own > 1 && group->between_classes == (kind == BETWEEN_CLASSES);
}

/* Returns how many there are. */
static int64_t print_groups(const findings *found, const char *title, group_kind kind)
{
    int64_t count = 0;
    for (int64_t i = 0; i < found->group_count; i++)
        count += is_of_kind(&found->groups[i], kind);
    if (count > 0)
        printf("\n%s: %s group%s\n", title, format_count(count).text, plural(count));
    for (int64_t i = 0, shown = 0; i < found->group_count && shown < MOST_OTHERS; i++) {
        const duplicate_group *group = &found->groups[i];
        if (!is_of_kind(group, kind))
            continue;
        fputs("  ", stdout);
        print_copies(found, group->files, group->own);
        if (kind == LEAK) {
            fputs(" = ", stdout);
            print_copies(found, group->files + group->own, group->foreign);
        }
        putchar('\n');
        shown++;
    }
    print_rest(count, MOST_OTHERS);
    return count;
}

void print_check_text(const findings *found)
{
    int64_t files = pinfeed_source_count(found->source);
    printf("Checked %s file%s (%s) in %s.\n\n", format_count(files).text, plural(files),
           format_bytes((double)found->bytes).text, format_seconds(found->seconds).text);
    if (found->good > 0) {
        (found->has_boxes ? print_boxes : print_classes)(found);
        print_counts("formats", &found->formats);
        print_counts("colours", &found->color_types);
        print_sizes(found);
        print_recipe(found);
    }

    print_remarks(found, "Rotated by EXIF, which the loader applies", &found->rotated, MOST_OTHERS);
    print_remarks(found, "Misleading extensions, with the real format", &found->misnamed,
                  MOST_OTHERS);
    int64_t duplicates = print_groups(found, "Exact duplicates", WITHIN_A_CLASS);
    duplicates += print_groups(found, "Exact duplicates between classes", BETWEEN_CLASSES);
    int64_t leaks = print_groups(found, "Leaks, which are in both sources", LEAK);
    print_remarks(found, "Not compared, in the second source", &found->unread, MOST_OTHERS);
    print_remarks(found, "Images with boxes of no area, which the loader leaves out",
                  &found->without_area, MOST_OTHERS);
    print_remarks(found, "Need floats or --range, since 8 bits would flatten them",
                  &found->flattened, MOST_OTHERS);
    print_remarks(found, "Damaged files that still decode", &found->damaged, MOST_OTHERS);
    print_remarks(found, "Bad files", &found->bad, MOST_BAD);

    printf("\n%s bad, %s damaged, %s misnamed, %s rotated; %s group%s of duplicates",
           format_count(found->bad.count).text, format_count(found->damaged.count).text,
           format_count(found->misnamed.count).text, format_count(found->rotated.count).text,
           format_count(duplicates).text, plural(duplicates));
    if (found->against)
        printf(", %s leak%s", format_count(leaks).text, plural(leaks));
    if (found->flattened.count > 0)
        printf("; %s unfit for u8 without --range", format_count(found->flattened.count).text);
    puts(".");
}
