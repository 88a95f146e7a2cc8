"""Every release opens what all earlier ones wrote.

`releases/VERSION.tar.gz` holds a data folder that VERSION filled from `releases/tables.sql`, and a backup of it.
`python test_releases.py` writes the one for the binary under test; run it once for each release.
"""

import shutil
import tarfile
import tempfile
from pathlib import Path

import pytest

from harness import Server, SqlError, skep

RELEASES = Path(__file__).parent / "releases"


@pytest.mark.parametrize("from_backup", [False, True])
@pytest.mark.parametrize("archive", sorted(RELEASES.glob("*.tar.gz")), ids=lambda path: path.name)
def test_an_earlier_data_folder_and_backup_open(tmp_path, archive, from_backup):
    shutil.unpack_archive(archive, tmp_path, filter="data")
    if from_backup:
        shutil.rmtree(tmp_path / "data" / "metastore")
        assert skep("restore", "--data-dir", tmp_path / "data", tmp_path / "backup.jsonl").returncode == 0
    with Server(tmp_path) as server, server.connect("shop") as session:
        assert sorted(session.rows("SELECT * FROM takings")) == [
            ("2024-01-31", "__HIVE_DEFAULT_PARTITION__", "1.50"),
            ("2024-01-31", "a/b", "1.50"),
            ("2024-02-01", "Köln", "1.50"),
        ]
        assert ("tags", "map<string,array<struct<since:date>>>", "") in session.rows("DESCRIBE items")
        with pytest.raises(SqlError, match="constraint"):
            session.rows("INSERT INTO items (id) VALUES (NULL)")
        session.rows("INSERT INTO sales VALUES (2, '2024-02-01', 'Köln')")
        assert session.value("SELECT count(*) FROM sales WHERE item = 2") == 2


@pytest.mark.parametrize(
    ("name", "content", "reason"), [("version", "2\n", "newer release"), ("sled/db", "not a log", "is damaged")]
)
def test_a_newer_or_damaged_metastore_is_refused(tmp_path, name, content, reason):
    shutil.unpack_archive(min(RELEASES.glob("*.tar.gz")), tmp_path, filter="data")
    (tmp_path / "data" / "metastore" / name).write_text(content)
    for _ in range(2):
        with pytest.raises(RuntimeError, match=reason):
            Server(tmp_path).start()


def without_owner(entry):
    return entry.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        with server.connect() as session:
            for sql in (RELEASES / "tables.sql").read_text().split(";\n")[:-1]:
                session.rows(sql)
        skep("backup", "--data-dir", server.data_dir, server.folder / "backup.jsonl").check_returncode()
        server.stop()
        with tarfile.open(RELEASES / f"{skep('--version').stdout.split()[-1]}.tar.gz", "w:gz") as archive:
            for name in ("data/metastore", "data/warehouse", "backup.jsonl"):
                archive.add(server.folder / name, name, filter=without_owner)
