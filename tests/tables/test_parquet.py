from datetime import UTC, datetime
from uuid import UUID

import pandas as pd
import polars as pl
import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from fewlabel.tables import read_table

decimals = st.decimals(-1000, 1000, places=2)
moments = st.integers(-(2**47), 2**47)
SCALARS = [
    (pa.null(), st.none()),
    (pa.bool_(), st.booleans()),
    (pa.int8(), st.integers(-128, 127)),
    (pa.uint64(), st.integers(0, 2**64 - 1)),
    (pa.float16(), st.floats(width=16, allow_nan=False)),
    (pa.float64(), st.floats(allow_nan=False)),
    (pa.decimal128(9, 2), decimals),
    (pa.decimal256(50, 2), decimals),
    (pa.string(), st.text(max_size=4)),
    (pa.large_binary(), st.binary(max_size=4)),
    (pa.binary(2), st.binary(min_size=2, max_size=2)),
    (pa.date32(), st.dates()),
    (pa.time32("ms"), st.integers(0, 86_399_999)),
    (pa.duration("s"), st.integers(0, 10**9)),
    (pa.timestamp("ns"), moments),
    (pa.timestamp("ms", "+05:30"), moments),
    (pa.timestamp("us", "Europe/Paris"), moments),
]


def column_type(kind, values):
    return kind, st.none() | values


def nested(inner):
    def around(pair):
        kind, values = pair
        lists = st.lists(values, max_size=2)
        return st.sampled_from(
            [
                column_type(pa.list_(kind), lists),
                column_type(pa.struct({"a": kind}), st.fixed_dictionaries({"a": values})),
                column_type(pa.map_(pa.string(), kind), st.dictionaries(st.just("k"), values)),
            ]
        )

    return inner.flatmap(around)


TOP_LEVEL = [
    (pa.uuid(), st.binary(min_size=16, max_size=16)),
    (pa.json_(), st.just('{"a": 1}')),
    (pa.bool8(), st.integers(0, 1)),
    (pa.string_view(), st.text(max_size=20)),
    (pa.dictionary(pa.int8(), pa.string(), ordered=True), st.sampled_from("cba")),
    (pa.dictionary(pa.int32(), pa.int64()), st.integers(0, 3)),
    (pa.list_(pa.float32(), 2), st.just([1, 2])),
    (pa.fixed_shape_tensor(pa.float32(), [2]), st.just([1, 2])),
]
kinds = st.sampled_from(TOP_LEVEL) | st.recursive(
    st.sampled_from([column_type(*pair) for pair in SCALARS]), nested, max_leaves=3
)


def rewritten(path):
    table = read_table(path, "team")
    table.write(out := path.with_stem("out"), pl.DataFrame({"fewlabel_n": table.rows}))
    return out


@settings(max_examples=150)
@given(st.data())
def test_any_arrow_table_comes_back_as_it_went_in(tmp_path_factory, data):
    path, columns = tmp_path_factory.mktemp("table") / "t.parquet", {"id": [0, 1, 2]}
    for number, (kind, values) in enumerate(data.draw(st.lists(kinds, min_size=1, max_size=3))):
        columns[f"c{number}"] = pa.array(data.draw(st.lists(values, min_size=3, max_size=3)), kind)
    parquet.write_table(pa.table(columns, metadata={"origin": "test"}), path, row_group_size=2)
    before, after = parquet.read_table(path), parquet.read_table(rewritten(path))
    assert after.drop_columns("fewlabel_n").equals(before, check_metadata=True)
    nulls = read_table(path, "team").cells.null_count().row(0)
    assert nulls == tuple(column.null_count for column in before.columns)


def test_a_pandas_frame_comes_back_as_it_went_in(tmp_path):
    frame = pd.DataFrame(
        {
            "size": pd.Categorical(["S", "L", "S"], ["S", "M", "L"], ordered=True),
            "month": pd.period_range("2024-01", periods=3, freq="M"),
            "span": pd.interval_range(0, 3),
            "team": pd.array([1, None, 2], "Int64"),
        },
        index=["r", "q", "p"],
    )
    frame.assign(fewlabel_n=pd.array(["old"] * 3, "string")).to_parquet(path := tmp_path / "t.pq")
    pd.testing.assert_frame_equal(
        pd.read_parquet(rewritten(path)), frame.assign(fewlabel_n=range(3))
    )


def test_cells_have_usable_values(tmp_path):
    moment, uuid = datetime(2024, 1, 31, 12, tzinfo=UTC), UUID(int=2**100 + 7)
    columns = [pa.array([uuid.bytes], pa.uuid()), pa.array([moment], pa.timestamp("us", "+05:30"))]
    parquet.write_table(pa.table(columns, ["id", "at"]), path := tmp_path / "t.parquet")
    assert read_table(path, "team").cells.row(0) == (str(uuid), moment)


def test_the_far_dates_of_spark(tmp_path):
    dates, path = [datetime(9999, 12, 31), datetime(1, 1, 1)], tmp_path / "t.parquet"
    table = pa.table({"until": dates})
    parquet.write_table(table, path, use_deprecated_int96_timestamps=True, store_schema=False)
    assert read_table(path, "team").cells["until"].to_list() == dates
    assert parquet.read_table(rewritten(path))["until"].to_pylist() == dates
