#include "workers/formats/annotations/box_table.h"

#include <math.h>
#include <stdio.h>

#include "workers/formats/table/table.h"

#define ONLY_CLASS "object"

typedef enum box_form { CORNERS, CORNER_AND_SIZE, CENTRE_AND_SIZE } box_form;

/* The first that a table has is its own. Each name may have "box", "bbox" or "roi" before it. */
static const struct {
    const char *names[4];
    box_form form;
} layouts[] = {
    {{"xmin,minx,left,xtl", "ymin,miny,top,ytl", "xmax,maxx,right,xbr", "ymax,maxy,bottom,ybr"}},
    {{"x0", "y0", "x1", "y1"}},
    {{"x1", "y1", "x2", "y2"}},
    {{"cx,xc,xcenter,centerx,xcentre,centrex", "cy,yc,ycenter,centery,ycentre,centrey", "w,width",
      "h,height"},
     CENTRE_AND_SIZE},
    {{"x,xmin,left,x0,x1", "y,ymin,top,y0,y1", "w,width", "h,height"}, CORNER_AND_SIZE},
};

/* A column is PF_NO_COLUMN if the table has none such. */
typedef struct reader {
    pf_table table;
    pf_annotations *out;
    size_t path, class_name, class_id, crowd, width, height, split;
    pf_cell first_split;
    size_t box[4], list; /* the second has all four numbers in one cell */
    box_form form;
} reader;

static pf_cell cell_at(const reader *self, size_t column)
{
    return column == PF_NO_COLUMN ? pf_cell_of(NULL) : pf_table_cell(&self->table, column);
}

static bool is_blank(const reader *self, size_t column)
{
    return pf_table_kind(&self->table, cell_at(self, column)) <= PF_CELL_MISSING;
}

/* As "[834.0, 222.0, 56.0, 36.0]". Gives how many it has. */
static size_t read_list(pf_cell cell, double box[4])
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

/* ---- Columns ---- */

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

static bool find_layout(reader *self)
{
    if (find(&self->table, NULL, "x3") != PF_NO_COLUMN) /* the corners of a quadrilateral */
        return false;
    for (size_t n = 0; n < PF_COUNT(layouts); n++) {
        int found = 0;
        for (int i = 0; i < 4; i++) {
            size_t prefixed = find(&self->table, "bbox,box,roi", layouts[n].names[i]);
            self->box[i] =
                prefixed != PF_NO_COLUMN ? prefixed : find(&self->table, NULL, layouts[n].names[i]);
            found += self->box[i] != PF_NO_COLUMN;
        }
        self->form = layouts[n].form;
        if (found == 4)
            return true;
    }
    return false;
}

/* A column `bbox` may be either way, but corners cannot be in the wrong order. */
static bool settle_form_of_list(reader *self)
{
    pf_table *table = &self->table;
    const pf_table_column *column = &table->columns[self->list];
    bool has_size = is_called(column, NULL, pf_cell_of("xywh"));
    self->form = CORNERS;
    if (is_called(column, NULL, pf_cell_of("xyxy")))
        return true;
    for (pf_table_rewind(table); !has_size && pf_table_next_of_all(table);) {
        double box[4];
        has_size =
            read_list(cell_at(self, self->list), box) == 4 && (box[2] < box[0] || box[3] < box[1]);
    }
    self->form = CORNER_AND_SIZE;
    return has_size || (!table->has_failed &&
                        pf_fail(table->err, PINFEED_ERROR_DATA,
                                "the column \"%.*s\" may hold two corners, or a corner and a size; "
                                "call it xyxy or xywh",
                                PF_SHOWN(column->name)));
}

static bool find_box(reader *self)
{
    pf_table *table = &self->table;
    self->list = PF_NO_COLUMN;
    if (!table->has_header && table->width == 6 && self->path == 0) { /* keras-retinanet's */
        memcpy(self->box, (size_t[]){1, 2, 3, 4}, sizeof self->box);
    } else if (!find_layout(self)) {
        self->list = take(table, find(table, NULL, "xywh,xyxy,bbox,box"));
        return self->list != PF_NO_COLUMN
                   ? settle_form_of_list(self)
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

static bool find_path(reader *self)
{
    static const unsigned clues[] = {PF_IMAGES | PF_NAMED_PATH, PF_IMAGES, PF_NAMED_PATH,
                                     PF_NAMED_ID};
    pf_table *table = &self->table;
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
static bool find_class(reader *self)
{
    pf_table *table = &self->table;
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

static bool find_columns(reader *self)
{
    pf_table *table = &self->table;
    if (table->width == 1)
        return pf_fail(table->err, PINFEED_ERROR_DATA,
                       "it has one column, and so no boxes; open a list of images as the source, "
                       "with root for their folder, and set boxes to their annotations");
    self->split = PF_NO_COLUMN;
    pf_table_count(table, PF_NAMED_SPLIT, PF_SELECTS, &self->split);
    if (!find_path(self))
        return false;
    take(table, self->path);
    if (!find_box(self))
        return false;
    self->width = take(table, find(table, NULL, "imagewidth,imgwidth,imagew,imgw,width"));
    self->height = take(table, find(table, NULL, "imageheight,imgheight,imageh,imgh,height"));
    self->crowd = take(table, find(table, NULL, "iscrowd,crowd,difficult,isgroupof"));
    return find_class(self);
}

/* ---- Rows ---- */

static bool check_split(reader *self)
{
    pf_cell split = cell_at(self, self->split);
    if (!self->first_split.text)
        self->first_split = split;
    if (pf_cells_match(split, self->first_split))
        return true;
    pf_cell name = self->table.columns[self->split].name;
    return pf_table_fail(&self->table, self->split,
                         "is another split than the rows above; set where to %.*s=%.*s, or to both",
                         PF_SHOWN(name), PF_SHOWN(self->first_split));
}

static bool read_image(reader *self, uint32_t *image)
{
    char path[PATH_MAX];
    if (!pf_table_text(&self->table, self->path, path))
        return false;
    if (!*path)
        return pf_table_fail(&self->table, self->path, "is no image, and each row needs one");
    if (!pf_annotations_image(self->out, path, image))
        return false;
    pf_annotations_size(self->out, *image, pf_annotation_number(cell_at(self, self->width)),
                        pf_annotation_number(cell_at(self, self->height)));
    return self->out->images[*image].name != PF_NO_ENTRY ||
           pf_annotations_name_image(self->out, *image, pf_cell_of(path));
}

static bool read_class(reader *self, uint32_t *category)
{
    char name[PATH_MAX] = ONLY_CLASS;
    int64_t id;
    if (self->class_name != PF_NO_COLUMN && !pf_table_text(&self->table, self->class_name, name))
        return false;
    if (self->class_id == PF_NO_COLUMN && pf_annotation_id(pf_cell_of(name), &id))
        return pf_annotations_category_by_id(self->out, id, category);
    if (!pf_annotations_category(self->out, name, category))
        return false;
    if (pf_annotation_id(cell_at(self, self->class_id), &id))
        self->out->categories[*category].id = id;
    return true;
}

/* Gives how many of its numbers are there. */
static bool read_box(reader *self, double box[4], size_t *count)
{
    if (self->list != PF_NO_COLUMN) {
        *count = is_blank(self, self->list) ? 0 : read_list(cell_at(self, self->list), box);
        return true;
    }
    for (int i = 0; i < 4; i++) {
        if (!pf_table_number(&self->table, self->box[i], &box[i]))
            return false;
        *count += !isnan(box[i]);
    }
    return true;
}

/* A row that `where` leaves out still has its class, so that all splits are numbered alike. */
static bool read_row(reader *self)
{
    pf_cell crowd = cell_at(self, self->crowd);
    pf_annotation object = {
        .entry = self->table.row.line,
        .is_crowd = pf_annotation_number(crowd) > 0 || pf_cell_is(crowd, "yes"),
    };
    double box[4];
    size_t count = 0;
    if (!read_box(self, box, &count))
        return false;
    bool is_whole =
        count == 4 && (self->class_name == PF_NO_COLUMN || cell_at(self, self->class_name).length);
    if (is_whole && !read_class(self, &object.category))
        return false;
    if (self->table.is_left_out)
        return true;
    if (!check_split(self) || !read_image(self, &object.image))
        return false;
    if (!is_whole)
        return count == 0 ||
               pf_annotations_fault(self->out, object.image, object.entry,
                                    "it needs four numbers and a class; correct or remove it");
    if (self->form != CORNERS)
        pf_box_from_size(box, self->form == CENTRE_AND_SIZE);
    return pf_annotations_add(self->out, object, box);
}

static bool read_rows(reader *self)
{
    pf_table *table = &self->table;
    for (pf_table_rewind(table); !table->mark && pf_table_next(table);)
        pf_table_look_for_mark(table);
    for (pf_table_rewind(table); !table->has_failed && pf_table_next_of_all(table);) {
        if (!read_row(self))
            return false;
    }
    return !table->has_failed;
}

bool pf_box_table_read(pf_annotations *annotations, pf_storage *file,
                       const pinfeed_source_options *options, pf_warnings *warnings)
{
    reader self = {{options, true, NULL, warnings, annotations->err}, annotations};
    annotations->entry_noun = "line";
    bool ok = pf_table_open(&self.table, file) && find_columns(&self) && read_rows(&self);
    pf_table_close(&self.table);
    return ok;
}
