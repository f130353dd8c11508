#include "lib/source/annotations/box_columns.h"

#include "lib/source/fields/coordinates.h"
#include "workers/formats/annotations/annotations.h"

/* The first that a table has is its own. Each name may have "box", "bbox" or "roi" before it. */
static const struct {
    const char *names[4];
    pf_box_form form;
} layouts[] = {
    {{"xmin,minx,left,xtl", "ymin,miny,top,ytl", "xmax,maxx,right,xbr", "ymax,maxy,bottom,ybr"}},
    {{"x0", "y0", "x1", "y1"}},
    {{"x1", "y1", "x2", "y2"}},
    {{"cx,xc,xcenter,centerx,xcentre,centrex", "cy,yc,ycenter,centery,ycentre,centrey", "w,width",
      "h,height"},
     PF_CENTRE_AND_SIZE},
    {{"x,xmin,left,x0,x1", "y,ymin,top,y0,y1", "w", "h"}, PF_CORNER_AND_SIZE},
    {{"x", "y", "x2,xmax", "y2,ymax"}}, /* beside which a width may be the image's */
    {{"x,xmin,left,x0,x1", "y,ymin,top,y0,y1", "w,width", "h,height"}, PF_CORNER_AND_SIZE},
};

size_t pf_box_in_cell(pf_cell cell, double box[4])
{
    size_t count = 0;
    for (const char *at = cell.text, *start = at, *end = at + cell.length; at <= end; at++) {
        if (at < end && !strchr("[](),; \t\r\n", *at))
            continue;
        if (at > start)
            box[count++ % 4] = pf_annotation_number((pf_cell){start, (size_t)(at - start)});
        start = at + 1;
    }
    return count;
}

/* Case, spaces and punctuation do not count. */
static bool is_called(const pf_table_column *column, const char *prefixes, pf_cell wanted)
{
    char word[32];
    pf_cell name = {word, 0};
    for (size_t at = 0; at < column->name.length && name.length < sizeof word; at++) {
        if (!strchr(" _-.", column->name.text[at]))
            word[name.length++] = column->name.text[at];
    }
    return (!prefixes || pf_cell_take(&name, prefixes)) && pf_cells_match(name, wanted);
}

/* The column that is not taken yet, and has the earliest of the names. */
static size_t find(const pf_table *table, const char *prefixes, const char *names)
{
    pf_cursor items = pf_items_of(pf_cell_of(names));
    for (pf_cell name; pf_next_cell(&items, &name);) {
        for (size_t at = 0; at < table->width; at++) {
            const pf_table_column *column = &table->columns[at];
            if (!(column->traits & PF_TAKEN) && is_called(column, prefixes, name))
                return at;
        }
    }
    return PF_NO_COLUMN;
}

static size_t take(pf_table *table, size_t column)
{
    if (column != PF_NO_COLUMN)
        table->columns[column].traits |= PF_TAKEN;
    return column;
}

static bool find_layout(pf_box_columns *self, pf_table *table)
{
    if (find(table, NULL, "x3") != PF_NO_COLUMN) /* the corners of a quadrilateral */
        return false;
    for (size_t n = 0; n < PF_COUNT(layouts); n++) {
        int found = 0;
        for (int i = 0; i < 4; i++) {
            size_t prefixed = find(table, "bbox,box,roi", layouts[n].names[i]);
            self->box[i] =
                prefixed != PF_NO_COLUMN ? prefixed : find(table, NULL, layouts[n].names[i]);
            found += self->box[i] != PF_NO_COLUMN;
        }
        self->form = layouts[n].form;
        if (found == 4)
            return true;
    }
    return false;
}

/* A column `bbox` may be either way, but corners cannot be in the wrong order. */
static bool settle_form_of_list(pf_box_columns *self, pf_table *table)
{
    const pf_table_column *column = &table->columns[self->list];
    bool has_size = is_called(column, NULL, pf_cell_of("xywh"));
    self->form = PF_CORNERS;
    if (is_called(column, NULL, pf_cell_of("xyxy")))
        return true;
    for (pf_table_rewind(table); !has_size && pf_table_next_of_all(table);) {
        double box[4];
        has_size = pf_box_in_cell(pf_table_cell(table, self->list), box) == 4 &&
                   (box[2] < box[0] || box[3] < box[1]);
    }
    self->form = PF_CORNER_AND_SIZE;
    return has_size || (!table->has_failed &&
                        pf_fail(table->err, PINFEED_ERROR_DATA,
                                "the column \"%.*s\" may hold two corners, or a corner and a size; "
                                "call it xyxy or xywh",
                                PF_SHOWN(column->name)));
}

static bool find_box(pf_box_columns *self, pf_table *table)
{
    self->list = PF_NO_COLUMN;
    if (!table->has_header && table->width == 6 && self->path == 0) { /* keras-retinanet's */
        memcpy(self->box, (size_t[]){1, 2, 3, 4}, sizeof self->box);
    } else if (!find_layout(self, table)) {
        self->list = take(table, find(table, NULL, "xywh,xyxy,bbox,box"));
        return self->list != PF_NO_COLUMN
                   ? settle_form_of_list(self, table)
                   : pf_fail(
                         table->err, PINFEED_ERROR_DATA,
                         "which columns hold the boxes? Call them xmin, ymin, xmax and ymax, or "
                         "x, y, w and h; there is %s",
                         pf_table_list(table, PF_FILLED, PF_TAKEN).text);
    }
    for (int i = 0; i < 4; i++)
        table->chosen[table->chosen_count++] = take(table, self->box[i]);
    return true;
}

static bool find_path(pf_box_columns *self, pf_table *table)
{
    static const unsigned clues[] = {PF_IMAGES | PF_NAMED_PATH, PF_IMAGES, PF_NAMED_PATH,
                                     PF_NAMED_ID};
    const char *stated = table->options->path_column;
    if (stated)
        return pf_table_find(table, "path_column", pf_cell_of(stated), &self->path);
    size_t found = 0;
    for (size_t n = 0; found == 0 && n < PF_COUNT(clues); n++)
        found = pf_table_count(table, clues[n], 0, &self->path);
    return found == 1 || pf_fail(table->err, PINFEED_ERROR_DATA,
                                 "which column names the images? Set path_column; there is %s",
                                 pf_table_list(table, PF_FILLED, 0).text);
}

/* A table may give each class both a number and a name. */
static bool find_class(pf_box_columns *self, pf_table *table)
{
    const char *stated = table->options->label_columns;
    self->class_name = self->class_id = PF_NO_COLUMN;
    if (stated)
        return pf_cell_is(pf_cell_of(stated), "none") ||
               pf_table_find(table, "label_columns", pf_cell_of(stated), &self->class_name);
    unsigned with = table->has_header ? PF_NAMED_LABEL : PF_FILLED;
    size_t count = pf_table_count(table, with, PF_TAKEN, &self->class_name);
    if (count == 2 && pf_table_count(table, with | PF_WORDS, PF_TAKEN, &self->class_name) == 1)
        return pf_table_count(table, with, PF_TAKEN | PF_WORDS, &self->class_id) == 1;
    size_t others = pf_table_count(table, PF_FILLED,
                                   PF_TAKEN | PF_SELECTS | PF_ROW_NUMBERS | PF_NAMED_ID |
                                       PF_NAMED_PATH | PF_NAMED_SPLIT,
                                   &(size_t){0});
    return count == 1 || (count == 0 && others == 0) ||
           pf_fail(table->err, PINFEED_ERROR_DATA,
                   "which column holds the boxes' classes? Set label_columns, or if there is only "
                   "one class, to \"none\"; there is %s",
                   pf_table_list(table, count ? with : PF_FILLED, PF_TAKEN).text);
}

/* Beside "w_norm" or "x_right", a plain "width" may well be the image's. */
static bool check_whose_size(const pf_box_columns *self, const pf_table *table)
{
    if (self->list != PF_NO_COLUMN || self->form == PF_CORNERS || self->width != PF_NO_COLUMN ||
        !is_called(&table->columns[self->box[2]], NULL, pf_cell_of("width")))
        return true;
    for (const pf_table_column *other = table->columns; other < table->columns + table->width;
         other++) {
        if (!(other->traits & PF_TAKEN) && pf_name_has_word(other->name, "w,bw,width,right,xmax"))
            return pf_fail(
                table->err, PINFEED_ERROR_DATA,
                "beside \"%.*s\", width and height may be the box's or the image's; call "
                "the box's box_width and box_height",
                PF_SHOWN(other->name));
    }
    return true;
}

bool pf_box_columns_find(pf_box_columns *self, pf_table *table)
{
    if (table->width == 1)
        return pf_fail(table->err, PINFEED_ERROR_DATA,
                       "it has one column, and so no boxes; open a list of images as the source, "
                       "with root for their folder, and set boxes to their annotations");
    if (!find_path(self, table))
        return false;
    take(table, self->path);
    if (!find_box(self, table))
        return false;
    self->width = take(table, find(table, NULL, "imagewidth,imgwidth,imagew,imgw,width"));
    self->height = take(table, find(table, NULL, "imageheight,imgheight,imageh,imgh,height"));
    self->crowd = take(table, find(table, NULL, "iscrowd,crowd,difficult,isgroupof"));
    if (!check_whose_size(self, table) || !find_class(self, table))
        return false;
    take(table, self->class_name);
    return true;
}
