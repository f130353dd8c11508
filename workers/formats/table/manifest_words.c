#include "workers/formats/table/manifest_words.h"

#include <string.h>

#include "workers/base/size.h"
#include "workers/base/utf8.h"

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

void pf_spelling_key(const char *name, char *key)
{
    enum { ACCENTED = '~', FULL_WIDTH_SHIFT = 0xff01 - '!' };
    char *out = key;
    for (size_t length; *name; name += length) {
        uint32_t code;
        length = pf_utf8_decode((const uint8_t *)name, &code);
        length = PF_MAX(length, 1);
        if (code >= '!' + FULL_WIDTH_SHIFT && code <= '~' + FULL_WIDTH_SHIFT)
            code -= FULL_WIDTH_SHIFT;
        bool is_composed = (code >= 0xc0 && code < 0x250) || (code >= 0x1e00 && code < 0x1f00);
        bool is_combining = code >= 0x300 && code < 0x370;
        bool is_sign = code < 0xc0 || (code >= 0x2000 && code < 0x2070) || code == 0xfeff;
        if (is_combining && out > key)
            out[-1] = ACCENTED;
        else if (is_composed)
            *out++ = ACCENTED;
        else if ((code >= '0' && code <= '9') || ((code | 0x20) >= 'a' && (code | 0x20) <= 'z'))
            *out++ = (char)(code | 0x20);
        else if (!is_sign)
            out = mempcpy(out, name, length);
    }
    *out = '\0';
}
