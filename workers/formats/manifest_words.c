#include "workers/formats/manifest_words.h"

#include <string.h>

#include "workers/base/size.h"

pf_column_role pf_usual_role(pf_csv_cell name)
{
    static const char *const names[] = {
        [PF_COLUMN_PATH] = " path file filename filepath fname image imagepath imagefile imagename "
                           "imagefilename imageid img imgpath imgfile imgname imgid ",
        [PF_COLUMN_ID] = " id idcode ",
        [PF_COLUMN_LABEL] = " label labels labelid labelname class classid classindex classidx "
                            "classname category categoryid categoryname target y ",
        [PF_COLUMN_MASK] = " mask maskpath maskfile maskname maskfilename segmentation ",
    };
    char word[32] = " ";
    size_t length = 1;
    for (size_t at = 0; at < name.length; at++) {
        char letter = name.text[at];
        if (length + sizeof " " == sizeof word)
            return PF_COLUMN_OTHER;
        if (!strchr(" _-.#", letter))
            word[length++] = letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
    }
    word[length] = ' ';
    for (size_t role = PF_COLUMN_PATH; role < PF_COUNT(names); role++) {
        if (strstr(names[role], word))
            return (pf_column_role)role;
    }
    return PF_COLUMN_OTHER;
}

bool pf_ends_like_image(pf_csv_cell text)
{
    static const char extensions[][sizeof "jpeg"] = {
        "jpg",  "jpeg", "png", "ppm", "bmp", "pgm", "tif",  "tiff", "webp", "jpe",
        "jfif", "pbm",  "pnm", "gif", "jp2", "jxl", "avif", "heic", "dcm",
    };
    size_t length = 0;
    while (length < PF_MIN(text.length, sizeof *extensions) &&
           text.text[text.length - 1 - length] != '.')
        length++;
    if (length == text.length)
        return false;
    for (size_t n = 0; n < PF_COUNT(extensions); n++) {
        if (pf_csv_is(pf_csv_after(text, text.length - length), extensions[n]))
            return true;
    }
    return false;
}
