#include "lib/source/fields/coordinates.h"

static bool is_letter(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

/* Cuts the next run of letters, which may be empty, off the front. */
static pf_cell take_word(pf_cell *name)
{
    pf_cell word = {name->text, 0};
    while (word.length < name->length && is_letter(word.text[word.length]))
        word.length++;
    size_t taken = PF_MIN(word.length + 1, name->length);
    *name = (pf_cell){name->text + taken, name->length - taken};
    return word;
}

bool pf_name_has_word(pf_cell name, const char *words)
{
    while (name.length > 0) {
        if (pf_cell_is(take_word(&name), words))
            return true;
    }
    return false;
}

/* Only an x tells: `y` and `y1` are the usual names of any target. */
static bool is_named_x(pf_cell name)
{
    for (pf_cell rest = name; rest.length > 0;) {
        pf_cell word = take_word(&rest);
        const char *end = word.text + word.length;
        if (word.length > 1 && end[-1] == 'X' && end[-2] >= 'a')
            return true;
    }
    return pf_name_has_word(
        name, "x,cx,xc,xmin,xmax,minx,maxx,xcenter,centerx,xcentre,centrex,xpos,posx,xtl,xbr");
}

const char *pf_named_like_coordinates(pf_cell name)
{
    return is_named_x(name) ||
                   pf_name_has_word(name,
                                    "bbox,bboxes,boxes,xyxy,xywh,keypoints,kpts,landmarks,coords")
               ? "is named like coordinates"
               : NULL;
}

/* pandas' merge makes "ymin_x". */
static bool is_x_for_sure(pf_field_type type, pf_cell name)
{
    return (is_named_x(name) || (type == PF_TYPE_BOXES && pf_name_has_word(name, "left,right"))) &&
           !pf_name_has_word(name, "y,cy,yc,ymin,ymax,miny,maxy,ytl,ybr,top,bottom");
}

bool pf_check_coordinate_name(pf_field_type type, pf_cell name, size_t place, pinfeed_error *err)
{
    const char *not_corners =
        place % 4 == 2 ? "w,bw,width" : "xywh,cxcywh,cx,xc,center,centre,xcenter,centerx";
    if (type == PF_TYPE_BOXES && pf_name_has_word(name, not_corners))
        return pf_fail(
            err, PINFEED_ERROR_USAGE,
            "\"%.*s\" is named like a size or a centre, but boxes are two corners; give those, or "
            "set the option `boxes` to the table, which reads sizes too",
            PF_SHOWN(name));
    return (type != PF_TYPE_POINTS && type != PF_TYPE_BOXES) || place % 2 == 0 ||
           !is_x_for_sure(type, name) ||
           pf_fail(err, PINFEED_ERROR_USAGE,
                   "\"%.*s\" is named like an x, but stands where a y belongs; choose the columns "
                   "as x, y, x, y, with no others between them",
                   PF_SHOWN(name));
}
