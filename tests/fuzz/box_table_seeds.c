#include "tests/fuzz/annotations.h"

int main(int argc, char **argv)
{
    static const char *const tables[] = {
        "filename,width,height,class,xmin,ymin,xmax,ymax\na.jpg,9,9,cat,1,1,5,5\nb.jpg,9,9,,,,,\n",
        "a.jpg,1,1,5,5,cat\n",
        "class_id;image_id;bbox_x;bbox_y;w;h;class_name;iscrowd\n3;a;1;1,5;2;0;cat;1\n",
        "image,bbox\na.jpg,\"[5, 5, 1, 1]\"\n",
        "{\"path\": \"a.jpg\", \"xyxy\": [1, 1, 5, 5], \"label\": 2}\n",
        NULL,
    };
    return fuzz_write_texts(argc, argv, tables);
}
