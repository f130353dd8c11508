#include "workers/formats/table/cell.h"

#include <locale.h>
#include <stdlib.h>

#include "workers/base/size.h"
#include "workers/base/url.h"

#define NO_BREAK_SPACE "\xc2\xa0"
#define SIGNS "-,+,\xe2\x88\x92,\xe2\x80\x93"
#define THOUSANDS_SPACERS " ,'," NO_BREAK_SPACE ",\xe2\x80\xaf,\xe2\x80\x99"

enum { LONGEST_NUMBER = 1500, MOST_EXACT_DIGITS = 15, LONGEST_EXTENSION = 4 };

/* ---- Text ---- */

pf_cell pf_cell_trim(const char *start, const char *end)
{
    for (;;) {
        if (start < end && (*start == ' ' || *start == '\t'))
            start++;
        else if (start < end && (end[-1] == ' ' || end[-1] == '\t'))
            end--;
        else if (end - start >= 2 && memcmp(start, NO_BREAK_SPACE, 2) == 0)
            start += 2;
        else if (end - start >= 2 && memcmp(end - 2, NO_BREAK_SPACE, 2) == 0)
            end -= 2;
        else
            return (pf_cell){start, (size_t)(end - start)};
    }
}

pf_cell pf_cell_of(const char *text)
{
    return text ? pf_cell_between(text, text + strlen(text)) : (pf_cell){"", 0};
}

static char lower(char letter)
{
    return (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

bool pf_cells_match(pf_cell a, pf_cell b)
{
    size_t at = 0;
    while (a.length == b.length && at < a.length && lower(a.text[at]) == lower(b.text[at]))
        at++;
    return at == a.length && at == b.length;
}

static int find_word(pf_cell *cell, const char *words, bool whole)
{
    for (int place = 1;; place++, words++) {
        pf_cell word = {words, 0};
        for (; *words && *words != ','; words++)
            word.length++;
        pf_cell start = {cell->text, whole ? cell->length : PF_MIN(cell->length, word.length)};
        if (pf_cells_match(start, word)) {
            *cell = (pf_cell){cell->text + word.length, cell->length - word.length};
            return place;
        }
        if (!*words)
            return 0;
    }
}

bool pf_cell_is(pf_cell cell, const char *words)
{
    return cell.length > 0 && find_word(&cell, words, true);
}

int pf_cell_take(pf_cell *cell, const char *words)
{
    return find_word(cell, words, false);
}

unsigned pf_usual_name(pf_cell name)
{
    static const char *const names[] = {
        ("path,file,filename,filepath,fname,image,imagepath,imagefile,imagename,imagefilename,"
         "imageid,img,imgpath,imgfile,imgname,imgid"),
        "id,idcode",
        ("label,labels,labelid,labelname,class,classid,classindex,classidx,classname,category,"
         "categoryid,categoryname,target"),
        "mask,maskpath,maskfile,maskname,maskfilename,segmentation",
        "split,partition,istrain,istraining,istrainingimage,isval,isvalid,istest",
        "date,datetime,timestamp",
        "time,year,ts,unix,opentime",
        "x",
        "y",
    };
    char word[32];
    size_t length = 0;
    for (size_t at = 0; at < name.length && length < sizeof word; at++) {
        if (!strchr(" _-.#", name.text[at]))
            word[length++] = name.text[at];
    }
    for (size_t bit = 0; bit < PF_COUNT(names); bit++) {
        if (pf_cell_is((pf_cell){word, length}, names[bit]))
            return 1U << bit;
    }
    return 0;
}

bool pf_cell_is_image(pf_cell cell)
{
    const char *query =
        pf_scheme_of(cell.text, cell.length) ? memchr(cell.text, '?', cell.length) : NULL;
    cell.length = query ? (size_t)(query - cell.text) : cell.length;
    size_t tail = PF_MIN(cell.length, LONGEST_EXTENSION + 1);
    const char *dot = tail ? memrchr(cell.text + cell.length - tail, '.', tail) : NULL;
    return dot && pf_cell_is((pf_cell){dot + 1, (size_t)(cell.text + cell.length - dot - 1)},
                             "jpg,jpeg,png,ppm,bmp,pgm,tif,tiff,webp,jpe,jfif,pbm,pnm,gif,jp2,jxl,"
                             "avif,heic,dcm");
}

/* ---- Numbers ---- */

bool pf_cell_digits(pf_cell cell, size_t *number)
{
    size_t at = *number = 0;
    for (; at < cell.length && pf_is_digit(cell.text[at]); at++)
        *number = pf_add(pf_mul(*number, 10), (size_t)(cell.text[at] - '0'));
    return at > 0 && at == cell.length;
}

static size_t copy_digits(pf_cell *rest, char **out)
{
    size_t count = 0;
    for (; count < rest->length && pf_is_digit(rest->text[count]); count++)
        *(*out)++ = rest->text[count];
    *rest = (pf_cell){rest->text + count, rest->length - count};
    return count;
}

/* Writes the number as C spells it, and gives its end; or NULL if it has anything else in it. */
static char *spell_plainly(pf_cell rest, char mark, char *out)
{
    if (!pf_is_digit(rest.text[0]) && pf_cell_take(&rest, SIGNS))
        *out++ = rest.text[-1] == '+' ? '+' : '-';
    if (rest.length > 0 && !pf_is_digit(rest.text[0]) && pf_cell_is(rest, "inf,infinity"))
        return stpcpy(out, "inf");
    size_t whole = copy_digits(&rest, &out);
    bool may_group = whole >= 1 && whole <= 3 && *(out - whole) != '0';
    while (may_group && rest.length > 0 && rest.text[0] != mark) {
        if (rest.text[0] == '.' || rest.text[0] == ',')
            rest = (pf_cell){rest.text + 1, rest.length - 1};
        else if (!pf_cell_take(&rest, THOUSANDS_SPACERS))
            break;
        if (copy_digits(&rest, &out) != 3)
            return NULL;
    }
    for (const char *at = rest.text; at < rest.text + rest.length; at++) {
        if (!pf_is_digit(*at) && *at != mark && lower(*at) != 'e' && *at != '+' && *at != '-')
            return NULL;
        *out++ = (char)(*at == mark ? '.' : *at);
    }
    *out = '\0';
    return out;
}

/* Most numbers are like -12.5. If both their digits and their power of ten are exact as doubles,
 * the division rounds once, and so correctly. */
static bool read_short_decimal(pf_cell cell, char mark, double *value)
{
    static const double powers[MOST_EXACT_DIGITS + 1] = {
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    if (cell.length == 0 || cell.length > MOST_EXACT_DIGITS + strlen("-."))
        return false;
    const char *start = cell.text + (*cell.text == '-'), *end = cell.text + cell.length;
    const char *point = NULL;
    int64_t digits = 0;
    for (const char *at = start; at < end; at++) {
        if (pf_is_digit(*at))
            digits = digits * 10 + (*at - '0');
        else if (*at == mark && !point)
            point = at;
        else
            return false;
    }
    ptrdiff_t count = end - start - (point != NULL);
    if (count == 0 || count > MOST_EXACT_DIGITS)
        return false;
    *value = (double)digits / powers[point ? end - point - 1 : 0] * (start > cell.text ? -1 : 1);
    return true;
}

bool pf_cell_number(pf_cell cell, char mark, double *value)
{
    if (read_short_decimal(cell, mark, value))
        return true;
    /* As in Weka's files, and the UCI tables that come from them. */
    if (cell.length > 2 && cell.text[0] == '\'' && cell.text[cell.length - 1] == '\'')
        cell = (pf_cell){cell.text + 1, cell.length - 2};
    char plain[LONGEST_NUMBER + 1], *stop;
    char *end = cell.length && cell.length < sizeof plain ? spell_plainly(cell, mark, plain) : NULL;
    if (!end) {
        *value = pf_cell_is(cell, "true");
        return pf_cell_is(cell, "true,false");
    }
    locale_t neutral = newlocale(LC_ALL_MASK, "C", NULL); /* which is static, so this cannot fail */
    *value = strtod_l(plain, &stop, neutral);
    freelocale(neutral);
    return stop == end;
}

/* ---- Kinds ---- */

static pf_cell_kind kind_of_text(pf_cell cell)
{
    pf_cell rest = cell;
    char last = cell.text[cell.length - 1];
    bool is_spreadsheet_error = cell.text[0] == '#' && (last == '!' || last == '?');
    bool has_wide_digit = pf_cell_take(&rest, "\xef\xbc") && rest.length > 0 &&
                          (uint8_t)(rest.text[0] - 0x90) < 10; /* U+FF10 to U+FF19 */
    if (is_spreadsheet_error || has_wide_digit)
        return PF_CELL_GARBLED;
    if (cell.length == 8 && cell.text[2] == '.' && cell.text[5] == '.') /* a time, as 18.00.00 */
        return PF_CELL_WORD;
    bool has_digit = false;
    for (size_t at = 0; at < cell.length; at++) {
        char letter = lower(cell.text[at]);
        /* UTF-8's signs, such as currencies, start with C2 or E2. */
        bool is_letter =
            (letter >= 'a' && letter <= 'z') || ((uint8_t)letter > 0xc2 && (uint8_t)letter != 0xe2);
        bool is_band = letter == '<' || letter == '>' ||
                       (has_digit && strchr("-/:", letter) && at + 1 < cell.length);
        if (is_letter || is_band || letter == '#')
            return PF_CELL_WORD;
        has_digit |= pf_is_digit(letter);
    }
    return has_digit ? PF_CELL_GARBLED : PF_CELL_SIGN;
}

pf_cell_kind pf_cell_kind_of(pf_cell cell)
{
    double value, keys[PF_DATE_READINGS];
    if (cell.length == 0)
        return PF_CELL_EMPTY;
    if (pf_cell_number(cell, '.', &value) || pf_cell_number(cell, ',', &value))
        return PF_CELL_NUMBER;
    if (pf_cell_is_image(cell))
        return PF_CELL_IMAGE;
    /* Not "-", which in accounts is a zero. */
    if (pf_cell_is(cell, "na,n/a,#n/a,<na>,nan,-nan,null,none,\\n,?"))
        return PF_CELL_MISSING;
    return pf_cell_date(cell, keys) ? PF_CELL_DATE : kind_of_text(cell);
}
