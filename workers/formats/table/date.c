/* Dates and times in any spelling, read only as far as it takes to put them in order. */
#include <math.h>

#include "workers/formats/table/cell.h"

/* Their first letters in English, German, French and Spanish, twelve at a time. */
#define MONTHS                                                                                       \
    "jan,feb,mar,apr,may,jun,jul,aug,sep,oct,nov,dec,ene,fév,mär,avr,mai,juin,juil,aoû,sep,okt,"  \
    "nov,dez,jän,fev,mrz,abr,may,jun,jul,ago,sep,oct,nov,déc,jan,feb,mar,apr,may,jun,jul,aug,sep," \
    "oct,nov,dic"

typedef struct date {
    double fields[3];
    char known[3]; /* 'y' for four digits, 'm' for a name, 'd' for one digit, which is no year */
    int count;
    bool has_word;
    double seconds, unit; /* of the time so far, and of its next number; 0 before it starts */
} date;

static bool is_letter(char letter)
{
    return ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z') || (uint8_t)letter >= 0x80;
}

static bool add_field(date *self, double value, char known)
{
    if (self->count == 3 || (known != 'd' && known && memchr(self->known, known, 3)))
        return false;
    self->known[self->count] = known;
    self->fields[self->count++] = value;
    return true;
}

static bool add_number(date *self, pf_cell digits, char before, char after)
{
    double value = 0, scale = 1;
    for (size_t at = 0; at < digits.length; at++, scale *= 10)
        value = value * 10 + (digits.text[at] - '0');
    bool is_year = digits.length == 4 && self->count < 3 && (!self->unit || before == ' ');
    if (is_year || (!self->unit && after != ':' && self->count < 3))
        return (is_year || digits.length <= 2) && add_field(self, value,
                                                            (char)(is_year              ? 'y'
                                                                   : digits.length == 1 ? 'd'
                                                                                        : 0));
    if (self->unit && (before == '+' || before == '-') && self->unit < 60) /* a zone, to the hour */
        self->unit = (before == '+' ? -3600 : 3600) / (digits.length == 4 ? 100.0 : 1);
    else if (!self->unit)
        self->unit = 3600;
    self->seconds += self->unit > 0 && self->unit < 1 ? value / scale : value * self->unit;
    self->unit /= 60;
    return true;
}

/* 20240105T120000 has no signs between its numbers. */
static bool add_digits(date *self, pf_cell run, char before, char after)
{
    bool is_day = self->count == 0 && run.length == 8 && (after == 'T' || after == ' ');
    bool is_time = self->count == 3 && !self->unit && run.length % 2 == 0;
    size_t step = is_day ? 4 : is_time ? 2 : run.length;
    bool ok = true;
    for (size_t at = 0; ok && at < run.length; at += step, step = 2)
        ok = add_number(self, (pf_cell){run.text + at, step}, before, after);
    return ok;
}

static bool add_word(date *self, pf_cell word)
{
    self->has_word = true;
    if (self->unit && pf_cell_is(word, "am,pm"))
        self->seconds = fmod(self->seconds, 43200) + (pf_cell_is(word, "pm") ? 43200 : 0);
    if (self->count == 3 || self->unit || pf_cell_take(&word, "mon,tue,wed,thu,fri,sat,sun"))
        return true;
    int month = pf_cell_take(&word, MONTHS);
    if (month)
        return add_field(self, (month - 1) % 12 + 1, 'm');
    /* The Q of a quarter, "5th", or the sign for a year in Chinese; but no month that is unknown.
     */
    return self->count ? word.length <= 2 + ((uint8_t)word.text[0] >= 0xe0U)
                       : pf_cell_is(word, "q");
}

/* Numbers with only blanks or commas between them are numbers. */
static bool may_divide(const date *self, char sign, char after)
{
    if (sign == ' ' || sign == ',')
        return self->count == 3 || self->unit || !pf_is_digit(after) || self->has_word;
    return sign == '-' || sign == '/' || sign == '.' || sign == ':' || sign == '+';
}

static double key_of(const date *self, const char *reading)
{
    if (reading[self->count] || (self->count > 0 && !reading[self->count - 1]))
        return NAN;
    double year = 0, month = 1, day = 1;
    for (int n = 0; n < self->count; n++) {
        char known = self->known[n], part = reading[n];
        if (known == 'd' ? part == 'y' : known && known != part)
            return NAN;
        *(part == 'y' ? &year : part == 'm' ? &month : &day) = self->fields[n];
    }
    year += year < 69 ? 2000 : year < 100 ? 1900 : 0;
    int months = self->count == 2 && self->known[0] == 'y' ? 53 : 12; /* or weeks */
    if (month < 1 || month > months || day < 1 || day > 31)
        return NAN;
    return ((year * 64 + month) * 32 + day) * 86400 + self->seconds;
}

bool pf_cell_date(pf_cell cell, double keys[PF_DATE_READINGS])
{
    static const char readings[PF_DATE_READINGS][4] = {"ymd", "dmy", "mdy", "ym", "my", "md", "dm"};
    date self = {0};
    bool ok = cell.length > 0 && (pf_is_digit(cell.text[0]) || is_letter(cell.text[0]));
    for (const char *at = cell.text, *end = at + cell.length; ok && at < end;) {
        const char *start = at++;
        while (pf_is_digit(*start) && at < end && pf_is_digit(*at))
            at++;
        while (is_letter(*start) && at < end && is_letter(*at))
            at++;
        pf_cell run = {start, (size_t)(at - start)};
        if (pf_is_digit(*start))
            ok = add_digits(&self, run, (char)(start > cell.text ? start[-1] : 0),
                            (char)(at < end ? *at : 0));
        else if (is_letter(*start))
            ok = add_word(&self, run);
        else
            ok = may_divide(&self, *start, (char)(at < end ? *at : 0));
    }
    ok &= self.unit || self.count == 3 || memchr(self.known, 'y', 3) || memchr(self.known, 'm', 3);
    bool any = false;
    for (int n = 0; n < PF_DATE_READINGS; n++) {
        keys[n] = ok ? key_of(&self, readings[n]) : NAN;
        any |= !isnan(keys[n]);
    }
    return any;
}

double pf_cell_clock(pf_cell cell)
{
    double keys[PF_DATE_READINGS];
    pf_cell_date(cell, keys);
    return fmod(keys[PF_DATE_READINGS - 1], 86400); /* the reading with no day, month or year */
}

double pf_cell_date_part(pf_cell cell, pf_cell name)
{
    static const double units[] = {1e13, 1e13, 1e11, 1e9, 1e6, 1e6, 3600, 3600, 60, 1, 1};
    int part = pf_cell_take(&name, "quarter,qtr,month,week,day,doy,hour,hr,minute,second,time");
    double value = pf_cell_clock(cell);
    if (!isnan(value) || !part || name.length > 0)
        return isnan(value) ? 0 : value;
    if (!pf_cell_number(cell, '.', &value)) { /* Jan, Q1 or 18.00.00 */
        int month = pf_cell_take(&cell, MONTHS);
        value = month ? (month - 1) % 12 + 1 : 0;
        for (const char *at = cell.text; !month && at < cell.text + cell.length; at++)
            value = pf_is_digit(*at) ? value * 10 + (*at - '0') : value;
    }
    return value * units[part - 1];
}
