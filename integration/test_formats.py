"""Files pass between Skep and pyarrow or DuckDB, and through each of Skep's own formats, without a change."""

import bz2
import gzip
import random
import zlib
from datetime import date, datetime

import duckdb
import pyarrow as pa
import pyarrow.csv
import pyarrow.json
import pyarrow.orc
import pyarrow.parquet
import pytest

from harness import Server
from harness.all_types import COLUMNS, NESTED, assert_same, attach, exported, make_table, read_parquet
from harness.session import SqlError

SERDES = "org.apache.hadoop.hive.serde2"
CSV = f"ROW FORMAT SERDE '{SERDES}.OpenCSVSerde'"
JSON = f"ROW FORMAT SERDE '{SERDES}.JsonSerDe'"
TEXT_RCFILE = f"ROW FORMAT SERDE '{SERDES}.columnar.ColumnarSerDe' STORED AS RCFILE"
BINARY_RCFILE = f"ROW FORMAT SERDE '{SERDES}.columnar.LazyBinaryColumnarSerDe' STORED AS RCFILE"
BINARY_SEQUENCES = f"ROW FORMAT SERDE '{SERDES}.lazybinary.LazyBinarySerDe' STORED AS SEQUENCEFILE"


@pytest.fixture(scope="module")
def large():
    """Longer than a batch, and than a stride of ORC's index."""
    return make_table(10_500)


@pytest.fixture(scope="module")
def small():
    return make_table(600)


def written_by_skep(session, files, table, stored):
    (files / "source").mkdir()
    pyarrow.parquet.write_table(table, files / "source" / "data.parquet")
    attach(session, "source", files / "source", table.column_names, "STORED AS PARQUET")
    attach(session, "written", files / "written", table.column_names, stored)
    session.rows("INSERT INTO written SELECT * FROM source")
    return sorted((files / "written").iterdir())


def assert_skep_reads(session, files, table, stored):
    attach(session, "theirs", files, table.column_names, stored)
    assert_same(exported(session, "theirs", files / "_exported", table.column_names), table)


def test_pyarrow_and_duckdb_read_parquet(session, files, large):
    written_by_skep(session, files, large, "STORED AS PARQUET")
    assert_same(read_parquet(files / "written"), large)
    assert_same(duckdb.sql(f"FROM read_parquet('{files}/written/*')").to_arrow_table(), large)


@pytest.mark.parametrize("codec", ["none", "gzip", "zstd", "lz4", "lz4_raw"])
def test_pyarrow_reads_each_parquet_codec(session, files, small, codec):
    written_by_skep(session, files, small, f"STORED AS PARQUET TBLPROPERTIES ('parquet.compression'='{codec}')")
    assert_same(read_parquet(files / "written"), small)


@pytest.mark.parametrize("codec", ["zlib", "none", "snappy", "zstd", "lz4"])
def test_pyarrow_reads_orc(session, files, large, small, codec):
    table = large if codec == "zlib" else small
    written = written_by_skep(session, files, table, f"STORED AS ORC TBLPROPERTIES ('orc.compress'='{codec}')")
    assert_same(pa.concat_tables(map(pyarrow.orc.read_table, written)), table)


def test_pyarrow_reads_json_and_csv(session, files, small):
    table = small.select(["id", "flag", "big", "price", "prose", "seen", "items"])
    (written,) = written_by_skep(session, files, table, JSON)
    assert_same(pyarrow.json.read_json(written, parse_options=pyarrow.json.ParseOptions(table.schema)), table)

    table = table.drop_columns("items")
    attach(session, "sheet", files / "sheet", table.column_names, CSV)
    session.rows(f"INSERT INTO sheet SELECT {', '.join(table.column_names)} FROM written")
    types = pyarrow.csv.ConvertOptions(
        column_types=table.schema, strings_can_be_null=True, quoted_strings_can_be_null=False
    )
    names = pyarrow.csv.ReadOptions(column_names=table.column_names)
    assert_same(pyarrow.csv.read_csv(files / "sheet" / "000000_0", names, convert_options=types), table)


PARQUET_OPTIONS = {
    "small pages": {"data_page_size": 2000, "dictionary_pagesize_limit": 4000, "row_group_size": 9000},
    "plain": {"use_dictionary": False, "compression": "zstd", "data_page_version": "2.0"},
    "as Hive writes": {"use_deprecated_int96_timestamps": True, "version": "1.0", "use_compliant_nested_type": False},
    "as Spark writes": {"store_decimal_as_integer": True, "compression": "lz4"},
    "delta": {
        "use_dictionary": False,
        "column_encoding": {"big": "DELTA_BINARY_PACKED", "prose": "DELTA_BYTE_ARRAY", "twice": "BYTE_STREAM_SPLIT"},
    },
}


@pytest.mark.parametrize("options", PARQUET_OPTIONS)
def test_skep_reads_parquet_from_pyarrow(session, files, large, small, options):
    table = large if options == "small pages" else small
    pyarrow.parquet.write_table(table, files / "data.parquet", **PARQUET_OPTIONS[options])
    assert_skep_reads(session, files, table, "STORED AS PARQUET")


ORC_OPTIONS = {
    "stripes": {"stripe_size": 300_000, "compression": "zlib", "compression_strategy": "compression"},
    "dictionaries": {"dictionary_key_size_threshold": 1.0, "compression": "snappy"},
    "version 0.11": {"file_version": "0.11", "compression": "zstd"},
    "lz4": {"compression": "lz4"},
    "uncompressed": {},
}


@pytest.mark.parametrize("options", ORC_OPTIONS)
def test_skep_reads_orc_from_pyarrow(session, files, large, small, options):
    table = large if options in ("stripes", "dictionaries") else small
    pyarrow.orc.write_table(table, files / "data.orc", **ORC_OPTIONS[options])
    assert_skep_reads(session, files, table, "STORED AS ORC")


def test_skep_reads_json_from_duckdb(session, files, small):
    table = small.drop_columns(["raw", "single", "twice", "price", "amount", "vast", "points"])
    duckdb.from_arrow(table).query("rows", f"COPY rows TO '{files}/data.json'")
    assert_skep_reads(session, files, table, JSON)


OWN_FORMATS = {
    "text": ("STORED AS TEXTFILE", None),
    "escaped text": (r"ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' ESCAPED BY '\\'", "BZip2Codec"),
    "multi-delimited": (
        f"ROW FORMAT SERDE '{SERDES}.MultiDelimitSerDe' WITH SERDEPROPERTIES ('field.delim'='|~')",
        "Lz4Codec",
    ),
    "json": (JSON, "ZStandardCodec"),
    "avro": ("STORED AS AVRO", None),
    "avro deflate": ("STORED AS AVRO", "DefaultCodec"),
    "avro snappy": ("STORED AS AVRO TBLPROPERTIES ('avro.output.codec'='snappy')", None),
    "orc": ("STORED AS ORC TBLPROPERTIES ('orc.compress.size'='1024')", None),
    "sequences": ("STORED AS SEQUENCEFILE", None),
    "binary sequences": (BINARY_SEQUENCES, "SnappyCodec"),
    "text rcfile": (TEXT_RCFILE, "GzipCodec"),
    "binary rcfile": (BINARY_RCFILE, None),
}


@pytest.mark.parametrize("name", OWN_FORMATS)
def test_skep_reads_what_it_wrote(session, files, small, name):
    stored, codec = OWN_FORMATS[name]
    if codec:
        session.rows("SET hive.exec.compress.output=true")
        session.rows(f"SET mapred.output.compression.codec=org.apache.hadoop.io.compress.{codec}")
    # Delimited text cannot tell a list of one NULL from a NULL list.
    is_delimited = "text" in name or name in ("multi-delimited", "sequences")
    table = small.drop_columns(["points"] if is_delimited else [])
    written_by_skep(session, files, table, stored)
    assert_same(exported(session, "written", files / "exported", table.column_names), table)
    assert session.value("SELECT sum(1) FROM written WHERE id >= 0") == table.num_rows


@pytest.mark.parametrize("stored", ["TEXTFILE", "SEQUENCEFILE", "RCFILE", "AVRO"])
def test_a_split_file_gives_each_row_once(session, files, stored):
    lines = b"".join(b"%d\1%s\r\n" % (n, b"x" * (n % 600)) for n in range(45_000))
    (files / "lines").write_bytes(b"\xef\xbb\xbfid\1note\r\n" + lines + b"total\r\n\1end")
    session.rows(
        f"CREATE EXTERNAL TABLE lines (id INT, note STRING) LOCATION '{files}' "
        "TBLPROPERTIES ('skip.header.line.count'='1', 'skip.footer.line.count'='2')"
    )
    session.rows(f"CREATE TABLE copied STORED AS {stored} AS SELECT * FROM lines DISTRIBUTE BY 1")
    totals = session.rows("SELECT count(*), count(DISTINCT id), sum(length(note)) FROM copied WHERE id >= 0")
    assert totals == [(45_000, 45_000, sum(n % 600 for n in range(45_000)))]
    assert session.value("SELECT count(*) FROM lines") == 45_000


def test_a_split_csv_file_keeps_its_quoted_lines_together(session, files):
    note = '1,""not a row""\n' * 20
    (files / "notes.csv").write_text("".join(f'{n},"{note}"\n' for n in range(30_000)))
    session.rows(f"CREATE EXTERNAL TABLE notes (id STRING, note STRING) {CSV} LOCATION '{files}'")
    assert session.rows("SELECT note, count(DISTINCT id), count(*) FROM notes GROUP BY note") == [
        (note.replace('""', '"'), 30_000, 30_000)
    ]


PLAIN = "1,蜂蜜\n2,蜡\n"
SAVED = {
    "mark.txt": PLAIN.encode("utf-8-sig"),
    "windows.txt": PLAIN.replace("\n", "\r\n").encode(),
    "old_mac.txt": PLAIN.replace("\n", "\r").encode(),
    "unended.txt": PLAIN.rstrip().encode(),
    "unicode.txt": PLAIN.replace("\n", "\r\n").encode("utf-16"),
    "two_members.gz": gzip.compress(PLAIN.encode("utf-8-sig")[:7]) + gzip.compress(PLAIN.encode("utf-8-sig")[7:]),
    "data.bz2": bz2.compress(PLAIN.encode()),
    "data.deflate": zlib.compress(PLAIN.encode()),
    "data.zst": pa.compress(PLAIN.encode(), "zstd", asbytes=True),
    "data.lz4": pa.compress(PLAIN.encode(), "lz4", asbytes=True),
}


@pytest.mark.parametrize("serde", ["ROW FORMAT DELIMITED FIELDS TERMINATED BY ','", CSV], ids=["delimited", "csv"])
def test_text_reads_the_same_however_it_was_saved(session, files, serde):
    for name, content in SAVED.items():
        (files / name).write_bytes(content)
    session.rows(f"CREATE EXTERNAL TABLE saved (id STRING, item STRING) {serde} LOCATION '{files}'")
    rows = session.rows("SELECT id, item, count(*) FROM saved GROUP BY id, item ORDER BY id")
    assert rows == [("1", "蜂蜜", len(SAVED)), ("2", "蜡", len(SAVED))]


def test_a_declared_encoding_is_read_and_written(session, files):
    # In GBK the second byte of 億 is that of the separator.
    (files / "prices").write_bytes("億|1\n".encode("gbk"))
    session.rows(
        "CREATE EXTERNAL TABLE prices (item STRING, n INT) ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' "
        f"LOCATION '{files}' TBLPROPERTIES ('serialization.encoding'='GBK')"
    )
    assert session.rows("SELECT * FROM prices") == [("億", 1)]
    session.rows(f"CREATE EXTERNAL TABLE undeclared (line STRING) LOCATION '{files}'")
    undeclared = session.execute("SELECT * FROM undeclared")
    assert undeclared.rows == [("\ufffd||1",)]
    assert any("not UTF-8" in line for line in undeclared.log)
    session.rows("INSERT INTO prices VALUES ('蜂', 2)")
    assert (files / "000000_0").read_bytes() == "蜂|2\n".encode("gbk")


@pytest.mark.parametrize("stored", ["PARQUET", "ORC", "AVRO", "SEQUENCEFILE", "RCFILE"])
def test_a_damaged_file_is_named_and_never_hangs_or_crashes(session, files, small, stored):
    session.rows("SET skep.cache.enabled=false")
    table = small.select(["id", "prose", "price", *NESTED]).slice(0, 60)
    (file,) = written_by_skep(session, files, table, f"STORED AS {stored}")
    whole, r = file.read_bytes(), random.Random(5)
    for damaged in (whole[: len(whole) // 2], b"not that kind of file\n"):
        file.write_bytes(damaged)
        with pytest.raises(SqlError, match=f"Cannot read {file}"):
            session.rows("SELECT * FROM written")
    for _ in range(25):
        at = r.randrange(len(whole))
        file.write_bytes(whole[:at] + r.randbytes(4) + whole[at + 4 :])
        try:
            session.rows("SELECT * FROM written")
        except SqlError as error:
            assert str(file) in error.message


def test_times_are_converted_as_their_writer_meant(session, files):
    session.rows("SET hive.local.time.zone=Asia/Tokyo")
    noon = datetime(2024, 1, 2, 12)
    table = pa.table({"wall": [noon], "instant": pa.array([noon], pa.timestamp("ms", "UTC")), "day": [date(1, 1, 1)]})
    pyarrow.parquet.write_table(table, files / "times.parquet")
    session.rows(
        f"CREATE EXTERNAL TABLE t (wall TIMESTAMP, instant TIMESTAMP, day DATE) STORED AS PARQUET LOCATION '{files}'"
    )
    assert session.rows("SELECT * FROM t") == [("2024-01-02 12:00:00", "2024-01-02 21:00:00", "0001-01-01")]


def test_int96_times_return_to_the_zone_that_the_footer_names(session, files):
    table = pa.table({"at": [datetime(2024, 7, 1, 12)]}, metadata={"writer.time.zone": "Europe/Rome"})
    pyarrow.parquet.write_table(table, files / "times.parquet", use_deprecated_int96_timestamps=True)
    session.rows(f"CREATE EXTERNAL TABLE t (at TIMESTAMP) STORED AS PARQUET LOCATION '{files}'")
    assert session.value("SELECT at FROM t") == "2024-07-01 14:00:00"


@pytest.mark.parametrize("stored", ["PARQUET", "ORC"])
def test_skipping_by_minimum_and_maximum_loses_no_extreme(session, files, small, stored):
    table = small.select(["id", "tiny", "big", "price", "vast", "prose", "born"])
    written_by_skep(session, files, table, f"STORED AS {stored}")
    for name in table.column_names[1:]:
        values = table[name].drop_null().to_pylist()
        for extreme in (min(values), max(values)):
            literal = f"CAST(decode(unhex('{str(extreme).encode().hex()}'), 'UTF-8') AS {COLUMNS[name][0]})"
            assert session.value(f"SELECT count(*) FROM written WHERE {name} = {literal}") == values.count(extreme)


def test_acid_folders_are_refused(session, files):
    (files / "delta_0000001_0000001_0000").mkdir()
    (files / "delta_0000001_0000001_0000" / "bucket_00000").write_text("1\n")
    session.rows(f"CREATE EXTERNAL TABLE ledger (n INT) LOCATION '{files}'")
    with pytest.raises(SqlError, match="Hive ACID folders"):
        session.rows("SELECT * FROM ledger")


def test_many_partitions_need_few_descriptors(tmp_path):
    with Server(tmp_path, "--memory-limit", "256MB", wrapper=("prlimit", "--nofile=96:96")) as server:
        session = server.connect()
        session.rows("CREATE TABLE spread (n INT) PARTITIONED BY (p INT) STORED AS PARQUET")
        session.rows(
            "INSERT INTO spread SELECT pos, pos % 300 FROM (SELECT posexplode(split(space(29999), ' '))) numbers"
        )
        assert session.rows("SELECT count(DISTINCT p), sum(n) FROM spread WHERE n % 300 = p") == [
            (300, sum(range(30_000)))
        ]
