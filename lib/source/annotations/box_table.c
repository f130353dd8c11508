#include "lib/source/annotations/box_table.h"

#include <math.h>

#include "lib/source/annotations/box_columns.h"
#include "lib/source/splits/column.h"

#define ONLY_CLASS "object"

typedef struct reader {
    pf_table table;
    pf_annotations *out;
    pf_box_columns columns;
    pf_split_column split;
    bool classes_are_ids;
} reader;

static pf_cell cell_at(const reader *self, size_t column)
{
    return column == PF_NO_COLUMN ? pf_cell_of(NULL) : pf_table_cell(&self->table, column);
}

static bool is_blank(const reader *self, size_t column)
{
    return pf_table_kind(&self->table, cell_at(self, column)) <= PF_CELL_MISSING;
}

static bool read_image(reader *self, uint32_t *image)
{
    char path[PATH_MAX];
    if (!pf_table_text(&self->table, self->columns.path, path))
        return false;
    if (!*path)
        return pf_table_fail(&self->table, self->columns.path,
                             "is no image, and each row needs one");
    if (!pf_annotations_image(self->out, path, image))
        return false;
    pf_annotations_size(self->out, *image, pf_annotation_number(cell_at(self, self->columns.width)),
                        pf_annotation_number(cell_at(self, self->columns.height)));
    return self->out->images[*image].name != PF_NO_ENTRY ||
           pf_annotations_name_image(self->out, *image, pf_cell_of(path));
}

static bool read_class(reader *self, uint32_t *category)
{
    char name[PATH_MAX] = ONLY_CLASS;
    int64_t id;
    if (self->columns.class_name != PF_NO_COLUMN &&
        !pf_table_text(&self->table, self->columns.class_name, name))
        return false;
    if (self->classes_are_ids && pf_annotation_id(pf_cell_of(name), &id))
        return pf_annotations_category_by_id(self->out, id, category);
    if (!pf_annotations_category(self->out, name, category))
        return false;
    if (pf_annotation_id(cell_at(self, self->columns.class_id), &id))
        self->out->categories[*category].id = id;
    return true;
}

/* As two corners, and how many of its numbers are there. */
static bool read_box(reader *self, double box[4], size_t *count)
{
    const pf_box_columns *columns = &self->columns;
    *count = is_blank(self, columns->list) ? 0 : pf_box_in_cell(cell_at(self, columns->list), box);
    for (int i = 0; columns->list == PF_NO_COLUMN && i < 4; i++) {
        if (!pf_table_number(&self->table, columns->box[i], &box[i]))
            return false;
        *count += !isnan(box[i]);
    }
    if (*count == 4 && columns->form != PF_CORNERS)
        pf_box_from_size(box, columns->form == PF_CENTRE_AND_SIZE);
    return true;
}

static bool has_class(const reader *self)
{
    size_t column = self->columns.class_name;
    return column == PF_NO_COLUMN ||
           (self->classes_are_ids ? !is_blank(self, column) : cell_at(self, column).length > 0);
}

/* A row that `where` leaves out still has its class, so that all splits are numbered alike. */
static bool read_row(reader *self)
{
    pf_cell crowd = cell_at(self, self->columns.crowd);
    pf_annotation object = {
        .entry = self->table.row.line,
        .is_crowd = pf_annotation_number(crowd) > 0 || pf_cell_is(crowd, "yes"),
    };
    double box[4];
    size_t count;
    if (!read_box(self, box, &count))
        return false;
    bool is_whole = count == 4 && has_class(self);
    if (is_whole && !read_class(self, &object.category))
        return false;
    if (self->table.is_left_out)
        return true;
    if (!pf_check_split_column(&self->table, &self->split) || !read_image(self, &object.image))
        return false;
    if (!is_whole)
        return count == 0 ||
               pf_annotations_fault(self->out, object.image, object.entry,
                                    "it needs four numbers and a class; correct or remove it");
    return pf_annotations_add(self->out, object, box);
}

/* ---- What only all the rows tell ---- */

/* As numbers, "007" and "7", or "1E1" and "10", would be one class. */
static bool is_plain_id(pf_cell cell)
{
    bool is_padded = cell.length > 1 && cell.text[0] == '0' && pf_is_digit(cell.text[1]);
    return !is_padded && !memchr(cell.text, 'E', cell.length) &&
           pf_annotation_id(cell, &(int64_t){0});
}

static bool are_classes_ids(reader *self)
{
    size_t column = self->columns.class_name;
    bool any = false, all = column != PF_NO_COLUMN && self->columns.class_id == PF_NO_COLUMN;
    for (pf_table_rewind(&self->table); all && pf_table_next_of_all(&self->table);) {
        double box[4];
        size_t count;
        if (!read_box(self, box, &count) || count == 0 || is_blank(self, column))
            continue; /* a row with no box may be called "background" */
        any = true;
        all = is_plain_id(cell_at(self, column));
    }
    return any && all;
}

/* Some tables give each box's width and height beside its corners. */
static bool are_sizes_of_boxes(reader *self)
{
    bool all = self->columns.width != PF_NO_COLUMN;
    for (pf_table_rewind(&self->table); all && pf_table_next(&self->table);) {
        double box[4], width = pf_annotation_number(cell_at(self, self->columns.width)),
                       height = pf_annotation_number(cell_at(self, self->columns.height));
        size_t count;
        all = read_box(self, box, &count) && (count != 4 || (fabs(box[2] - box[0] - width) <= 1 &&
                                                             fabs(box[3] - box[1] - height) <= 1));
    }
    return all;
}

static void survey(reader *self)
{
    pf_table *table = &self->table;
    pf_table_rewind(table);
    self->split =
        pf_table_next(table) ? pf_find_split_column(table) : (pf_split_column){PF_NO_COLUMN};
    for (pf_table_rewind(table); !table->mark && pf_table_next(table);)
        pf_table_look_for_mark(table);
    self->classes_are_ids = are_classes_ids(self);
    if (are_sizes_of_boxes(self))
        self->columns.width = self->columns.height = PF_NO_COLUMN;
}

static bool read_rows(reader *self)
{
    pf_table *table = &self->table;
    survey(self);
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
    bool ok = pf_table_open(&self.table, file) && pf_box_columns_find(&self.columns, &self.table) &&
              read_rows(&self);
    pf_table_close(&self.table);
    return ok;
}
