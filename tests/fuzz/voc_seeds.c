#include "tests/fuzz/annotations.h"

int main(int argc, char **argv)
{
    static const char *const files[] = {
        "<?xml "
        "version=\"1.0\"?>\n<annotation><size><width>9</width><height>9</height></size><object>"
        "<name>a &amp; b</name><difficult>1</difficult><part><name>c</name></part><bndbox><xmin>1"
        "</xmin><ymin>1.5</ymin><xmax>5</xmax><ymax><![CDATA[5]]></ymax></bndbox></object>"
        "</annotation>",
        "<!DOCTYPE a [<!ENTITY e "
        "\"cat\">]><annotation><object><name>&e;</name></object></annotation>",
        NULL,
    };
    return fuzz_write_texts(argc, argv, files);
}
