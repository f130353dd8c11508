#include "tests/fuzz/annotations.h"

int main(int argc, char **argv)
{
    static const char *const files[] = {
        "{\"images\": [{\"id\": 1, \"file_name\": \".\\\\a\\u00e9.jpg\", \"width\": 9, \"height\": "
        "9.0}], \"annotations\": [{\"id\": 3, \"image_id\": 1, \"category_id\": 2, \"bbox\": [1, "
        "2.5, 3e0, 4], \"iscrowd\": true, \"segmentation\": [[1, 2]], \"keypoints\": [1, 2, 2]}], "
        "\"categories\": [{\"id\": 2, \"name\": \"cat\"}]}",
        "\xef\xbb\xbf{\"annotations\": [{\"image_id\": \"x\", \"category_id\": \"y\", \"area\": "
        "NaN,"
        " \"bbox\": [0, 0, 0, -Infinity]}], \"images\": [{\"id\": \"x\", \"coco_url\": \"a/b\"}]}",
        NULL,
    };
    return fuzz_write_texts(argc, argv, files);
}
