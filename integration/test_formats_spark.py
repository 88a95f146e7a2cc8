"""Spark reads every format that Skep writes, and Skep reads Spark's. For all but Parquet and ORC, Spark uses Hive's
own SerDes."""

import json
import os
import subprocess

import pyarrow.parquet
import pytest

from harness import clients
from harness.all_types import assert_same, attach, declared, exported, make_table, read_parquet

pytestmark = pytest.mark.slow

SERDES = "org.apache.hadoop.hive.serde2"
FORMATS = {
    "parquet": ("STORED AS PARQUET", None),
    "orc": ("STORED AS ORC", None),
    "avro": ("STORED AS AVRO", "DefaultCodec"),
    "text": ("STORED AS TEXTFILE", "Lz4Codec"),
    "sequences": ("STORED AS SEQUENCEFILE", "BZip2Codec"),
    "binary_sequences": (f"ROW FORMAT SERDE '{SERDES}.lazybinary.LazyBinarySerDe' STORED AS SEQUENCEFILE", None),
    "text_rcfile": (f"ROW FORMAT SERDE '{SERDES}.columnar.ColumnarSerDe' STORED AS RCFILE", "SnappyCodec"),
    "binary_rcfile": (f"ROW FORMAT SERDE '{SERDES}.columnar.LazyBinaryColumnarSerDe' STORED AS RCFILE", None),
}
RUN_STATEMENTS = """
import json, sys
from pyspark.sql import SparkSession
settings = {"spark.ui.enabled": "false", "spark.driver.host": "127.0.0.1", "spark.sql.session.timeZone": "UTC"}
spark = SparkSession.builder.master("local[1]").config(map=settings).enableHiveSupport().getOrCreate()
for statement in json.load(sys.stdin):
    spark.sql(statement)
"""


def compression(codec):
    return [
        f"SET hive.exec.compress.output={codec is not None}".lower(),
        f"SET mapreduce.output.fileoutputformat.compress.codec=org.apache.hadoop.io.compress.{codec or 'GzipCodec'}",
    ]


def columns_for(name, table):
    """Delimited text cannot tell a list of one NULL from a NULL list."""
    return [it for it in table.column_names if it != "points" or name not in ("text", "sequences", "text_rcfile")]


@pytest.fixture(scope="module")
def exchange(server):
    """Has Skep write each format, and then Spark, in one run, copy those files to Parquet and write its own."""
    table, root = make_table(25_000), server.files / "spark"
    (root / "source").mkdir(parents=True)
    pyarrow.parquet.write_table(table, root / "source" / "data.parquet")
    statements = []
    with server.connect() as session:
        session.rows("CREATE DATABASE spark_exchange")
        session.rows("USE spark_exchange")
        attach(session, "source", root / "source", table.column_names, "STORED AS PARQUET")
        for name, (stored, codec) in FORMATS.items():
            names = columns_for(name, table)
            attach(session, name, root / f"skep_{name}", names, stored)
            for statement in [*compression(codec), f"INSERT INTO {name} SELECT {', '.join(names)} FROM source"]:
                session.rows(statement)
            for writer in ("skep", "spark"):
                place = f"LOCATION '{root}/{writer}_{name}'"
                statements += [f"CREATE EXTERNAL TABLE {writer}_{name} ({declared(names)}) {stored} {place}"]
            statements += [
                f"INSERT OVERWRITE DIRECTORY '{root}/read_{name}' USING parquet SELECT * FROM skep_{name}",
                *compression(codec),
                f"INSERT INTO spark_{name} SELECT {', '.join(names)} FROM parquet.`{root}/source`",
            ]
        session.rows("DROP DATABASE spark_exchange CASCADE")
    # This makes Spark skip strides by the row index.
    statements += [
        f"INSERT OVERWRITE DIRECTORY '{root}/skipped' USING parquet SELECT * FROM skep_orc WHERE id >= 20010"
    ]
    python = clients.python("spark") / "python"
    env = {**os.environ, "TZ": "UTC", "SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": str(python)}
    subprocess.run(
        [python, "-c", RUN_STATEMENTS], input=json.dumps(statements), text=True, cwd=root, env=env, check=True
    )
    return table, root


@pytest.mark.parametrize("name", FORMATS)
def test_spark_reads_what_skep_wrote(exchange, name):
    table, root = exchange
    assert_same(read_parquet(root / f"read_{name}"), table.select(columns_for(name, table)))


def test_spark_follows_the_row_index(exchange):
    table, root = exchange
    assert_same(read_parquet(root / "skipped"), table.slice(20_010))


@pytest.mark.parametrize("name", FORMATS)
def test_skep_reads_what_spark_wrote(exchange, session, files, name):
    table, root = exchange
    names = columns_for(name, table)
    attach(session, "theirs", root / f"spark_{name}", names, FORMATS[name][0])
    assert_same(exported(session, "theirs", files, names), table.select(names))
