#include "workers/transform/parse/call.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "workers/transform/recipe.h"

bool pf_find_parameter(const pf_call *call, pf_text keyword, int *parameter)
{
    for (*parameter = 0; call->parameters[*parameter]; ++*parameter) {
        if (pf_text_is(keyword, call->parameters[*parameter]))
            return true;
    }
    return pf_fail_at(call->scanner, keyword.start,
                      "%.*s has no argument \"%.*s\"; the nearest is %s", PF_TEXT(call->name),
                      PF_TEXT(keyword), pf_nearest_name(keyword, call->parameters));
}

bool pf_scan_call(pf_call *call)
{
    pf_scanner *scanner = call->scanner;
    if (!pf_scan_take(scanner, '('))
        return true;
    for (int position = 0; !pf_scan_take(scanner, ')'); position++) {
        if (!pf_scan_peek(scanner))
            return pf_scan_expected(scanner, "\")\"");
        const char *start = scanner->at;
        int parameter = position;
        pf_text keyword;
        if (!call->parameters[0])
            return pf_fail_at(scanner, start, "%.*s takes no arguments", PF_TEXT(call->name));
        if (pf_scan_keyword(scanner, &keyword)) {
            if (!pf_find_parameter(call, keyword, &parameter))
                return false;
            call->named = true;
        } else if (call->named) {
            return pf_fail_at(scanner, start, "a positional argument cannot follow a keyword");
        } else if (!call->parameters[position]) {
            return pf_fail_at(scanner, start, "%.*s takes at most %d argument%s",
                              PF_TEXT(call->name), position, position == 1 ? "" : "s");
        }
        if (call->values[parameter].kind != PF_VALUE_ABSENT)
            return pf_fail_at(scanner, start, "%s is given twice", call->parameters[parameter]);
        char first = pf_scan_peek(scanner);
        call->typed |= !call->named || first == '\'' || first == '"';
        if (!pf_scan_value(scanner, &call->values[parameter]))
            return false;
        if (!pf_scan_take(scanner, ',') && pf_scan_peek(scanner) != ')')
            return pf_scan_expected(scanner, "\",\" or \")\"");
    }
    return true;
}

void pf_argument_error(const pf_call *call, int parameter, const char *wanted, ...)
{
    char description[256];
    va_list args;
    va_start(args, wanted);
    vsnprintf(description, sizeof description, wanted, args);
    va_end(args);

    const pf_value *value = &call->values[parameter];
    const char *name = call->parameters[parameter];
    if (value->kind == PF_VALUE_ABSENT)
        pf_scan_error(call->scanner, call->name.start, "%.*s needs %s: %s", PF_TEXT(call->name),
                      name, description);
    else
        pf_scan_error(call->scanner, value->text.start, "%.*s: %s is %.*s, but must be %s",
                      PF_TEXT(call->name), name, PF_TEXT(value->text), description);
}

bool pf_may_be_unprinted(const pf_call *call, int parameter)
{
    return !call->typed && call->values[parameter].kind == PF_VALUE_ABSENT;
}

bool pf_fail_unprinted(const pf_call *call, int parameter, const char *remedy)
{
    return pf_fail_argument(call, parameter, "%s, or in Python pass the transform, not its text",
                            remedy);
}

static bool is_word(const pf_value *value, const char *word)
{
    return value->kind == PF_VALUE_WORD && pf_text_resembles(value->word, word);
}

bool pf_is_given(const pf_call *call, int parameter)
{
    const pf_value *value = &call->values[parameter];
    return value->kind != PF_VALUE_ABSENT && !is_word(value, "None");
}

bool pf_is_whole(const pf_value *value, int low, int high)
{
    for (int i = 0; i < value->count; i++) {
        double number = value->numbers[i];
        if (number < low || number > high || number != (int)number)
            return false;
    }
    return value->count > 0;
}

bool pf_read_bool(const pf_call *call, int parameter, bool *result)
{
    const pf_value *value = &call->values[parameter];
    if (value->kind == PF_VALUE_ABSENT)
        return true;
    *result = is_word(value, "True");
    return *result || is_word(value, "False") || is_word(value, "None") ||
           pf_fail_argument(call, parameter, "True or False");
}

bool pf_read_number(const pf_call *call, int parameter, double low, double high, double *result)
{
    const pf_value *value = &call->values[parameter];
    if (value->kind == PF_VALUE_ABSENT)
        return true;
    *result = value->numbers[0];
    return (value->kind == PF_VALUE_NUMBER && *result >= low && *result <= high) ||
           pf_fail_argument(call, parameter, "a number from %g to %g", low, high);
}

bool pf_read_whole(const pf_call *call, int parameter, int low, int high, int *result)
{
    const pf_value *value = &call->values[parameter];
    if (value->kind == PF_VALUE_ABSENT)
        return true;
    if (value->kind != PF_VALUE_NUMBER || !pf_is_whole(value, low, high))
        return pf_fail_argument(call, parameter, "a whole number from %d to %d", low, high);
    *result = (int)value->numbers[0];
    return true;
}

bool pf_read_choice(const pf_call *call, int parameter, const char *const *choices, int *result)
{
    const pf_value *value = &call->values[parameter];
    if (value->kind == PF_VALUE_ABSENT)
        return true;
    char list[128];
    size_t used = 0;
    for (int i = 0; choices[i]; i++) {
        if (is_word(value, choices[i])) {
            *result = i;
            return true;
        }
        const char *before = i == 0 ? "" : choices[i + 1] ? ", " : " or ";
        used += snprintf(list + used, sizeof list - used, "%s%s", before, choices[i]);
        used = PF_MIN(used, sizeof list - 1);
    }
    if (value->kind != PF_VALUE_WORD)
        return pf_fail_argument(call, parameter, "%s", list);
    return pf_fail_argument(call, parameter, "%s; the nearest is %s", list,
                            pf_nearest_name(value->word, choices));
}

bool pf_read_range(const pf_call *call, int parameter, double least, double most, pf_range *result)
{
    const pf_value *value = &call->values[parameter];
    if (value->kind == PF_VALUE_ABSENT)
        return true;
    *result = (pf_range){value->numbers[0], value->numbers[1]};
    if (value->count == 2 && least <= result->low && result->low <= result->high &&
        result->high <= most)
        return true;
    char below[32] = "", above[32] = "";
    if (isfinite(least))
        snprintf(below, sizeof below, "%g <= ", least);
    if (isfinite(most))
        snprintf(above, sizeof above, " <= %g", most);
    return pf_fail_argument(call, parameter, "(low, high), with %slow <= high%s", below, above);
}

bool pf_read_log_range(const pf_call *call, int parameter, pf_log_range *result)
{
    pf_range range = {result->low, result->high};
    if (!pf_read_range(call, parameter, 0, INFINITY, &range))
        return false;
    if (range.low == 0)
        return pf_fail_argument(call, parameter, "above 0");
    *result = pf_log_range_of(range);
    return true;
}

bool pf_read_interpolation(const pf_call *call, int parameter, pf_interpolation *result)
{
    static const char *const modes[] = {"nearest", "nearest-exact", "bilinear",
                                        "bicubic", "lanczos",       "box",
                                        "hamming", "random",        NULL};
    static const pf_interpolation pillows[] = {PF_MODE_NEAREST, PF_MODE_LANCZOS, PF_MODE_BILINEAR,
                                               PF_MODE_BICUBIC, PF_MODE_BOX,     PF_MODE_HAMMING};
    const pf_value *value = &call->values[parameter];
    int mode = (int)*result;
    if (value->kind == PF_VALUE_NUMBER) {
        if (!pf_is_whole(value, 0, PF_COUNT(pillows) - 1))
            return pf_fail_argument(call, parameter,
                                    "a filter such as bilinear, or Pillow's number for it, from 0 "
                                    "to 5; a pair of numbers goes in brackets");
        mode = (int)pillows[(int)value->numbers[0]];
    } else if (is_word(value, "antialias")) { /* Pillow's old name for it */
        mode = PF_MODE_LANCZOS;
    } else if (!pf_read_choice(call, parameter, modes, &mode)) {
        return false;
    }
    *result = (pf_interpolation)mode;
    return true;
}

bool pf_read_size(const pf_call *call, int parameter, int *width, int *height)
{
    const pf_value *value = &call->values[parameter];
    if (!pf_is_whole(value, 1, PF_MAX_SIZE_ARGUMENT) || value->count > 2)
        return pf_fail_argument(call, parameter, "a whole number from 1 to %d, or (height, width)",
                                PF_MAX_SIZE_ARGUMENT);
    *height = (int)value->numbers[0];
    *width = (int)value->numbers[value->count - 1];
    return (int64_t)*width * *height <= PF_MAX_MADE_PIXELS ||
           pf_fail_argument(call, parameter, "at most %d pixels in all", PF_MAX_MADE_PIXELS);
}

bool pf_read_channels(const pf_call *call, int parameter, int channels,
                      double result[PINFEED_MAX_CHANNELS])
{
    const pf_value *value = &call->values[parameter];
    if (value->count != 1 && channels == 1)
        return pf_fail_argument(call, parameter, "one number, since the images have one channel");
    if (value->count != 1 && value->count != channels)
        return pf_fail_argument(call, parameter, "one number, or one for each of %d channels%s",
                                channels,
                                value->count > channels ? "; for more, set channels" : "");
    for (int c = 0; c < PINFEED_MAX_CHANNELS; c++)
        result[c] = value->numbers[c % value->count];
    return true;
}
