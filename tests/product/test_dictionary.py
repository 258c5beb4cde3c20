from pathlib import Path

from platmag.product.dictionary import dictionary_table
from platmag.product.schema import TIME, VARIABLES


def test_the_table_has_a_whole_row_for_each_variable():
    rows = [line.split("|")[1:-1] for line in dictionary_table().splitlines()[2:]]
    assert [row[0].strip() for row in rows] == [TIME, *(v.name for v in VARIABLES)]
    assert {len(row) for row in rows} == {6}


def test_the_docs_hold_the_schemas_table():
    page = (Path(__file__).parents[2] / "docs" / "product.md").read_text(encoding="utf-8")
    table = dictionary_table()
    assert f"\n\n{table}\n\n" in page, f"Put this table into docs/product.md:\n{table}"
