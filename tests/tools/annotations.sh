#!/bin/bash
# What `pinfeed check` says of annotations.
# shellcheck source=tests/tools/common.bash
source "${srcdir:?}/tests/tools/common.bash"
mkdir images labels
for name in a b c d; do
    printf 'P5 20 10 255\n%200s' $name >"images/$name.pgm"
done
echo 'names: [cat, dog]' >data.yaml
printf '0 0.5 0.5 0.2 0.2\n1 0.5 0.5 0 0.2\n1 0.2 0.2 0.1 0.1\n0 0.5 0.5 0.2 0\n' >labels/a.txt
echo '1 0.5 0.5 1 1' >labels/b.txt

exits 0 pinfeed check images --boxes labels
has out "3 in 2 classes; at most 2 in an image; 2 images with none" \
    "images/a.pgm: labels/a.txt: line 2, line 4"
has err "boxes with no area are left out (2)"

echo '2 0.5 0.5 1 1' >labels/c.txt
echo '1 10 5 4 4' >labels/d.txt
exits 1 pinfeed check images --boxes labels
has out "Bad files: 2" \
    'images/c.pgm: its annotation in labels/c.txt: line 1: its class "2" is not in data.yaml' \
    "images/d.pgm: its annotation in labels/d.txt: line 1: its box from (160, 30) to (240, 70) lies far"
exits 1 pinfeed check images --boxes labels --json --against images
same "$(value good) $(value most) $(value left_out) $(value entries)" "2 2 2 labels/a.txt: line 2, line 4"

# A size that disagrees shows only once the image is read.
printf 'filename,width,height,class,xmin,ymin,xmax,ymax\na.pgm,40,20,cat,1,1,5,5\n' >boxes.csv
exits 1 pinfeed check boxes.csv --root images --boxes boxes.csv
has out "images/a.pgm: its annotation in boxes.csv: it is for an image 40 wide and 20 high"
