#include "tests/lib/source/annotations/datasets.h"

#define PETS "a.jpg: 1 dog 10 20 40 30, 0 cat 0 0 8 6\nb.jpg:\n"

static void put_table(const char *text)
{
    put_images(NAMES("i/a.jpg", "i/b.jpg"));
    put_text("t.csv", text);
}

Test(box_table, the_usual_columns_are_found)
{
    static const char *const forms[] = {
        "filename,width,height,class,xmin,ymin,xmax,ymax\n"
        "a.jpg,100,50,dog,10,20,40,30\nb.jpg,100,50,,,,,\na.jpg,100,50,cat,0,0,8,6\n",
        "a.jpg,10,20,40,30,dog\na.jpg,0,0,8,6,cat\nb.jpg,,,,,\n",
        ",image_id,width,height,x,y,w,h,label\r\n"
        "0,a,100,50,10.0,20,30,10,dog\r\n1,a,100,50,0,0,8,6,cat\r\n2,b,100,50,nan,nan,nan,nan,\r\n",
        "label_name;bbox_x;bbox_y;bbox_width;bbox_height;image_name;image_width;image_height\n"
        "dog;10,0;20;30;10;a.jpg;100;50\ncat;0;0;8;6;a.jpg;100;50\n;;;;;b.jpg;100;50\n",
        "ImageID,Source,LabelName,Confidence,XMin,XMax,YMin,YMax,IsGroupOf\n"
        "a,x,dog,1,0.1,0.4,0.4,0.6,0\na,x,cat,1,0,0.08,0,0.12,0\nb,x,,,,,,,\n",
        "file,class_id,class_name,x_center,y_center,w,h\n"
        "a.jpg,7,dog,25,25,30,10\na.jpg,2,cat,4,3,8,6\nb.jpg,9,nothing,,,,\n",
        "filename,width,height,class,x,y,x2,y2\n"
        "a.jpg,100,50,dog,10,20,40,30\nb.jpg,100,50,,,,,\na.jpg,100,50,cat,0,0,8,6\n",
        "filename,class,xmin,ymin,xmax,ymax,width,height\n"
        "a.jpg,dog,10,20,40,30,30,10\nb.jpg,,,,,,,\na.jpg,cat,0,0,8,6,8,6\n",
        "image,x,y,w,h,x1,y1,class\n"
        "a.jpg,10,20,30,10,25,25,dog\nb.jpg,,,,,,,\na.jpg,0,0,8,6,4,3,cat\n",
        "image,bbox,category\n"
        "a.jpg,\"[10.0, 20.0, 30.0, 10.0]\",dog\na.jpg,\"[0, 0, 8, 6]\",cat\nb.jpg,[],\n",
        "[{\"path\": \"a.jpg\", \"xyxy\": [10, 20, 40, 30], \"label\": \"dog\"},\n"
        "{\"path\": \"a.jpg\", \"xyxy\": [0, 0, 8, 6], \"label\": \"cat\"}, {\"path\": \"b.jpg\"}]",
    };
    for (size_t i = 0; i < PF_COUNT(forms); i++) {
        put_table(forms[i]);
        assert_objects("i", BOXES("t.csv"), PETS);
        assert_objects("t.csv", BOXES("t.csv", .root = "i"), PETS);
    }
}

Test(box_table, what_is_in_doubt_is_asked_for)
{
    put_table("image,bbox\na.jpg,\"[1, 2, 30, 40]\"\n");
    assert_open_fails("i", BOXES("t.csv"), NAMES("t.csv: the column \"bbox\"", "xyxy or xywh"));
    put_table("image,xywh\na.jpg,\"[1, 2, 30, 40]\"\n");
    assert_objects("i", BOXES("t.csv"), "a.jpg: 0 object 1 2 31 42\n");

    put_table("image,x1,y1,x2,y2,x3,y3,x4,y4\na.jpg,1,1,5,1,5,5,1,5\n");
    assert_open_fails("i", BOXES("t.csv"), NAMES("which columns hold the boxes?", "\"x3\""));

    put_table("image,width,height,class,cx,cy,w_norm,h_norm\na.jpg,100,50,cat,.5,.5,.2,.4\n");
    assert_open_fails("i", BOXES("t.csv"), NAMES("beside \"w_norm\"", "box_width"));
    put_table(
        "image,width,height,class,cx,cy,box_width,box_height\na.jpg,100,50,cat,.5,.5,.2,.4\n");
    assert_objects("i", BOXES("t.csv"), "a.jpg: 0 cat 40 15 60 35\n");

    put_table("image,x1,y1,x2,y2,species,difficult\na.jpg,1,2,3,4,owl,1\n");
    assert_open_fails("i", BOXES("t.csv"), NAMES("Set label_columns", "\"species\""));
    assert_objects("i", BOXES("t.csv", .label_columns = "species"), "a.jpg: 0 owl! 1 2 3 4\n");
    assert_objects("i", BOXES("t.csv", .label_columns = "none"), "a.jpg: 0 object! 1 2 3 4\n");
}

Test(box_table, rows_that_are_not_chosen_still_number_the_classes)
{
    put_table("image,x1,y1,x2,y2,class,split\na.jpg,1,2,3,4,10,train\nb.jpg,1,2,3,4,20,val\n"
              "a.jpg,1,2,3,4,9,train\n");
    assert_open_fails("i", BOXES("t.csv"), NAMES("line 3", "set where to split=train"));
    assert_objects("i", BOXES("t.csv", .where = "split=val"), "b.jpg: 2 20 1 2 3 4\n");
    assert_objects("t.csv", BOXES("t.csv", .root = "i", .where = "split=train"),
                   "a.jpg: 1 10 1 2 3 4, 0 9 1 2 3 4\n");
}

Test(box_table, numbers_may_be_places_in_a_class_list)
{
    put_table("image,x1,y1,x2,y2,class\na.jpg,1,2,3,4,2\nb.jpg,1,2,,4,0\n");
    put_text("classes.txt", "x\ny\nz\n");
    assert_bad_sample("i", BOXES("t.csv", .classes = "classes.txt"),
                      NAMES("a.jpg: 2 z 1 2 3 4\n", "t.csv: line 3: it needs four numbers"));
}

Test(box_table, a_column_of_splits_is_known_by_its_values_too)
{
    put_table("image,x1,y1,x2,y2,class,Usage\na.jpg,1,2,3,4,train,train\nb.jpg,1,2,3,4,test,val\n");
    assert_open_fails("i", BOXES("t.csv"), NAMES("line 3", "set where to Usage=train"));
    assert_objects("i", BOXES("t.csv", .where = "Usage=train,val"),
                   "a.jpg: 1 train 1 2 3 4\nb.jpg: 0 test 1 2 3 4\n");
}

Test(box_table, codes_that_are_one_number_stay_two_classes)
{
    put_table("image,x1,y1,x2,y2,class\na.jpg,1,2,3,4,007\nb.jpg,1,2,3,4,7\n");
    assert_objects("i", BOXES("t.csv"), "a.jpg: 0 007 1 2 3 4\nb.jpg: 1 7 1 2 3 4\n");
    put_table("image,x1,y1,x2,y2,class\na.jpg,1,2,3,4,1E1\nb.jpg,1,2,3,4,10\n");
    assert_objects("i", BOXES("t.csv"), "a.jpg: 1 1E1 1 2 3 4\nb.jpg: 0 10 1 2 3 4\n");
    put_table("image,x1,y1,x2,y2,class\na.jpg,1,2,3,4,10\na.jpg,1,2,3,4,2\nb.jpg,,,,,background\n");
    assert_objects("i", BOXES("t.csv"), "a.jpg: 1 10 1 2 3 4, 0 2 1 2 3 4\nb.jpg:\n");
    put_table("image,x1,y1,x2,y2,class\na.jpg,1,2,3,4,7.0\nb.jpg,1,2,3,4,nan\n");
    assert_bad_sample("i", BOXES("t.csv"),
                      NAMES("a.jpg: 0 7 1 2 3 4\n", "four numbers and a class"));
}

Test(box_table, classes_that_differ_only_in_case_get_a_warning)
{
    put_table("image,x1,y1,x2,y2,class\na.jpg,1,2,3,4,cat\nb.jpg,1,2,3,4,Cat\n");
    pinfeed_source *source = open_annotated("i", BOXES("t.csv"));
    assert_mentions(pinfeed_source_warning(source, 0), "\"Cat\"");
    pinfeed_source_close(source);
}
