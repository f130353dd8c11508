import json
import pickle

import pinfeed


def test_ids_follow_labels_and_samples(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.jpg").touch()
    coco = {
        "images": [{"id": "named", "file_name": "a.jpg"}, {"id": 42, "file_name": "b.jpg"}],
        "categories": [{"id": 90, "name": "brush"}, {"id": 1, "name": "person"}],
    }
    (tmp_path / "coco.json").write_text(json.dumps(coco))
    source = pinfeed.Source(tmp_path, boxes=tmp_path / "coco.json")
    assert (source.classes, source.class_ids) == (["person", "brush"], [1, 90])
    turned = pickle.loads(pickle.dumps(source.subset([1, 0])))
    assert [turned.sample_id(0), turned.sample_id(1)] == [42, None]
