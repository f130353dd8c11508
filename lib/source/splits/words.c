#include "lib/source/splits/words.h"

#include <string.h>

#include "workers/base/size.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Not <ctype.h>, whose letters depend on the locale. */
static bool is_lower(char c)
{
    return c >= 'a' && c <= 'z';
}

static bool is_upper(char c)
{
    return c >= 'A' && c <= 'Z';
}

static bool same_letters(const char *a, size_t a_length, const char *b, size_t b_length)
{
    bool same = a_length == b_length;
    for (size_t i = 0; same && i < a_length; i++)
        same = a[i] == b[i] || (is_lower((char)(a[i] | ' ')) && (a[i] ^ b[i]) == ' ');
    return same;
}

/* Steps to the next word, and gives its length; 0 at the end. "JPEGImages_v2" has three. */
static size_t next_word(const char **text)
{
    const char *start = *text;
    while (*start && !is_lower(*start) && !is_upper(*start))
        start++;
    const char *end = start;
    while (is_upper(*end) && (end == start || !is_lower(end[1])))
        end++;
    for (bool is_acronym = end - start > 1; !is_acronym && is_lower(*end);)
        end++;
    *text = start;
    return (size_t)(end - start);
}

static bool is_among(const char *word, size_t length, const char *const *words)
{
    while (*words && !same_letters(word, length, *words, strlen(*words)))
        words++;
    return *words;
}

static bool has_word(const char *name, const char *const *words)
{
    size_t length;
    while ((length = next_word(&name)) > 0 && !is_among(name, length, words))
        name += length;
    return length > 0;
}

/* ---- Splits ---- */

static pf_split_word read_word(const char *name, size_t start, size_t length)
{
    static const struct {
        const char *word;
        pf_split split;
    } known[] = {
        {"train", PF_TRAINING}, {"training", PF_TRAINING},   {"trainval", PF_TRAINING},
        {"val", PF_VALIDATION}, {"valid", PF_VALIDATION},    {"validation", PF_VALIDATION},
        {"dev", PF_VALIDATION}, {"test", PF_TEST},           {"testing", PF_TEST},
        {"eval", PF_TEST},      {"evaluation", PF_TEST},     {"holdout", PF_TEST},
        {"trn", PF_TRAINING},   {"validate", PF_VALIDATION}, {"tst", PF_TEST},
    };
    for (size_t i = 0; i < PF_COUNT(known); i++) {
        size_t used = strlen(known[i].word);
        if (used <= length && same_letters(name + start, used, known[i].word, used) &&
            is_among(name + start + used, length - used,
                     WORDS("", "set", "list", "data", "images", "labels")))
            return (pf_split_word){known[i].split, start, start + used};
    }
    return (pf_split_word){PF_NO_SPLIT};
}

pf_split_word pf_split_word_in(const char *name)
{
    pf_split_word found[PF_TEST + 1] = {0};
    const char *at = name;
    for (size_t length; (length = next_word(&at)) > 0; at += length) {
        pf_split_word word = read_word(name, (size_t)(at - name), length);
        found[word.split] = word;
    }
    /* "train_val" is for training, but "train_test_split" is the whole. */
    if (found[PF_VALIDATION].start == found[PF_TRAINING].end + 1)
        found[PF_TRAINING].end = found[PF_VALIDATION].end;
    if (found[PF_TRAINING].split)
        return found[found[PF_TEST].split ? PF_NO_SPLIT : PF_TRAINING];
    return found[found[PF_VALIDATION].split ? PF_VALIDATION : PF_TEST];
}

pf_split_word pf_split_hint_in(const char *name)
{
    pf_split_word word = pf_split_word_in(name);
    const char *at = name;
    for (size_t length; !word.split && (length = next_word(&at)) > 0; at += length) {
        pf_split split = is_among(at, length, WORDS("tr", "tra"))         ? PF_TRAINING
                         : is_among(at, length, WORDS("va", "vl", "vld")) ? PF_VALIDATION
                         : is_among(at, length, WORDS("te", "ts", "tes")) ? PF_TEST
                                                                          : PF_NO_SPLIT;
        if (split)
            word = (pf_split_word){split, (size_t)(at - name), (size_t)(at - name) + length};
    }
    return word;
}

static bool is_numbering(const char *prefix, size_t length)
{
    return strspn(prefix, "0123456789_-. ") >= length;
}

/* Up to their extensions, as "-00000-of-00004" and "-00000-of-00001" are. */
static bool are_alike_but_for_numbers(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, "0123456789");
        b += strspn(b, "0123456789");
        if (strchr(".", *a) || strchr(".", *b) || !same_letters(a, 1, b, 1))
            return strchr(".", *a) && strchr(".", *b);
    }
}

pf_kinship pf_kinship_of(const char *training, const char *held_out)
{
    pf_split_word a = pf_split_hint_in(training), b = pf_split_hint_in(held_out);
    bool start_alike = same_letters(training, a.start, held_out, b.start);
    if (a.split != PF_TRAINING || !pf_is_held_out(b.split) ||
        !(start_alike || a.start == 0 ||
          (is_numbering(training, a.start) && is_numbering(held_out, b.start))))
        return PF_UNRELATED;
    bool in_full = pf_split_word_in(training).split && pf_split_word_in(held_out).split;
    training += a.end;
    held_out += b.end;
    if (start_alike && same_letters(training, strlen(training), held_out, strlen(held_out)))
        return PF_TWINS;
    bool agree = strchr(".", *training) || strchr(".", *held_out) ||
                 are_alike_but_for_numbers(training, held_out);
    return agree && in_full ? PF_COUSINS : PF_UNRELATED;
}

/* ---- Annotations ---- */

bool pf_are_images_and_annotations(const char *images, const char *annotations)
{
    const char *const *pictures = WORDS("image", "images", "img", "imgs", "photos");
    const char *const *marks =
        WORDS("mask", "masks", "label", "labels", "annotation", "annotations", "ann", "gt", "truth",
              "groundtruth", "seg", "segmentation", "segmentations", "trimaps");
    /* "Normal images" and "Mask images" are classes of faces. */
    return has_word(images, pictures) && !has_word(images, marks) && has_word(annotations, marks) &&
           (!has_word(annotations, pictures) || is_among(images, strlen(images), pictures));
}

bool pf_is_heading_of_classes(const char *line)
{
    const char *const *words = WORDS("class", "classes", "classname", "label", "labels", "name",
                                     "names", "category", "categories");
    size_t length = next_word(&line);
    bool is_heading = length > 0;
    for (; is_heading && length > 0; length = next_word(&line)) {
        is_heading = is_among(line, length, words);
        line += length;
    }
    return is_heading;
}
