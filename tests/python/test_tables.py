import numpy as np
import pytest
from support import epoch

import pinfeed
from pinfeed import Field, Source

pytestmark = pytest.mark.filterwarnings("ignore:.*left out")


def values(source, name):
    return epoch(source, device="cpu")[name].tolist()


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "t.csv"
    rows = [
        "Titel",
        "Tag;Höhe;Art;n",
        "03.01.2024;3,5;b;0",
        "02.01.2024;-;a;1",
        "01.01.2024;1,5;b;1",
    ]
    path.write_text("\n".join(rows), "cp1252")
    return path


FORM = {"encoding": "cp1252", "missing": ["-", -999]}


def test_the_form_can_be_stated(table):
    with pytest.raises(pinfeed.Error, match="line 2 is not UTF-8 text; set encoding"):
        Source(table)
    stated = {"delimiter": ";", "decimal": ",", "skip_rows": 1, "header": True}
    assert values(Source(table, where="art=b", **FORM, **stated), "x") == [[3.5, 0], [1.5, 1]]


def test_a_column_that_is_a_field_is_not_in_x(table):
    source = Source({"x": table, "y": f"{table}:Art", "n": f"{table}:n"}, where="Art=b", **FORM)
    assert values(source, "x") == [3.5, 1.5]
    assert Source((table, f"{table}:Art"), **FORM).classes == ["a", "b"]


def test_windows_need_rising_dates(table):
    fields = {"x": Field(f"{table}:Höhe", nan_value=0)}
    with pytest.raises(pinfeed.Error, match="set row_order"):
        Source(fields, window=2, **FORM)
    assert values(Source(fields, window=2, row_order="date", **FORM), "x") == [[1.5, 0]]
    with pytest.raises(pinfeed.UsageError, match="row_order: arrays in memory"):
        Source((table, np.arange(3)), row_order="date", **FORM)
