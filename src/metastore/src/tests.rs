use std::fs;

use common::catalog::{Storage, location_of};
use common::{Field, HiveType};
use tempfile::tempdir;

use super::*;

fn name(table: &str) -> TableName {
    TableName::new("shop", table)
}

fn storage(location: String) -> Storage {
    Storage { location, columns: vec![Field::new("n", HiveType::Int)], ..Storage::default() }
}

fn table(home: &Path, name: &str) -> Table {
    let storage = storage(location_of(&home.join(name)));
    Table { database: "shop".into(), name: name.into(), storage, ..Table::default() }
}

fn partition(folder: &Path, values: &[&str]) -> Change {
    let values = values.iter().map(|&value| value.to_owned()).collect();
    Change::PutPartition(
        name("sales"),
        Partition { values, storage: storage(location_of(folder)).into(), ..Partition::default() },
    )
}

/// Waits for sled, whose threads let go of its files a moment after it is dropped.
fn released(home: &Path) -> &Path {
    if let Ok(log) = fs::File::open(home.join("metastore/sled/db")) {
        log.lock().unwrap();
    }
    home
}

fn filled(home: &Path) -> Metastore {
    let metastore = Metastore::open(home).unwrap();
    let changes = vec![
        Change::PutDatabase(Database { name: "shop".into(), ..Database::default() }),
        Change::PutTable(table(home, "sales")),
        partition(&home.join("sales/1"), &["a/b", ""]),
        partition(Path::new("/elsewhere"), &["é", "\0"]),
    ];
    metastore.apply(changes, None).unwrap();
    metastore
}

fn backup_of(metastore: &Metastore) -> String {
    let mut text = Vec::new();
    metastore.backup(&mut text).unwrap();
    String::from_utf8(text).unwrap()
}

fn refusal(home: &Path) -> String {
    Metastore::open(released(home)).err().expect("it must not open").message
}

#[test]
fn a_moved_data_folder_opens_with_its_locations_moved() {
    let root = tempdir().unwrap();
    let (old, new) = (root.path().join("old"), root.path().join("new"));
    drop(filled(&old));
    fs::rename(released(&old), &new).unwrap();
    let partitions = Metastore::open(released(&new)).unwrap().partitions(&name("sales"), |_| true).unwrap();
    let found: Vec<_> = partitions.iter().map(|it| (it.values.join("|"), it.storage.location.clone())).collect();
    assert_eq!(found, [("a/b|".into(), location_of(&new.join("sales/1"))), ("é|\0".into(), "file:/elsewhere".into())]);
}

#[test]
fn a_renamed_table_keeps_its_partitions_and_a_recreated_one_has_none() {
    let home = tempdir().unwrap();
    let metastore = filled(home.path());
    let rename = Change::RenameTable { from: name("sales"), to: table(home.path(), "history") };
    metastore.apply(vec![rename, Change::PutTable(table(home.path(), "sales"))], None).unwrap();
    assert_eq!(metastore.partition_list(&name("history")).unwrap().len(), 2);
    assert_eq!(metastore.locations().len(), 4, "two tables, and two partitions outside their table's new folder");

    let again = vec![Change::DropTable(name("history")), Change::PutTable(table(home.path(), "history"))];
    metastore.apply(again, None).unwrap();
    let before = backup_of(&metastore);
    assert!(!before.contains("\"partition\""));
    drop(metastore);
    assert_eq!(backup_of(&Metastore::open(released(home.path())).unwrap()), before);
}

#[test]
fn a_list_with_a_bad_change_does_nothing() {
    let home = tempdir().unwrap();
    let metastore = filled(home.path());
    let before = backup_of(&metastore);
    let mut deep = table(home.path(), "deep");
    deep.storage.columns[0].ty = (0..200).fold(HiveType::Int, |item, _| HiveType::array(item));
    for bad in [Change::DropTable(name("absent")), Change::PutTable(deep)] {
        assert!(metastore.apply(vec![Change::DropTable(name("sales")), bad], None).is_err());
    }
    assert_eq!(backup_of(&metastore), before);
}

#[test]
fn an_intent_lasts_until_its_changes_are_applied() {
    let home = tempdir().unwrap();
    filled(home.path()).record_intent("7", b"moves".to_vec()).unwrap();
    let metastore = Metastore::open(released(home.path())).unwrap();
    assert_eq!(metastore.intents().unwrap(), [("7".to_owned(), b"moves".to_vec())]);
    metastore.apply(Vec::new(), Some("7")).unwrap();
    assert!(metastore.intents().unwrap().is_empty());
}

#[test]
fn a_backup_restores_only_when_whole_and_only_into_an_empty_metastore() {
    let (source, target) = (tempdir().unwrap(), tempdir().unwrap());
    let backup = backup_of(&filled(source.path()));
    let restore =
        |text: &str| Metastore::restore(released(target.path()), &mut text.as_bytes()).map_err(|error| error.message);
    assert!(restore(&backup[..backup.rfind("{\"end").unwrap()]).unwrap_err().contains("cut short"));
    assert!(restore(&backup.replace("\"version\":1", "\"version\":2")).unwrap_err().contains("newer release"));
    restore(&backup).unwrap();
    assert!(restore(&backup).unwrap_err().contains("already has tables"));
    assert_eq!(backup_of(&Metastore::open(released(target.path())).unwrap()), backup);
}

#[test]
fn a_newer_metastore_is_refused_untouched() {
    let home = tempdir().unwrap();
    drop(filled(home.path()));
    fs::write(released(home.path()).join("metastore/version"), "2\n").unwrap();
    let log = fs::read(home.path().join("metastore/sled/db")).unwrap();
    assert!(refusal(home.path()).contains("newer release"));
    assert_eq!(fs::read(home.path().join("metastore/sled/db")).unwrap(), log);
}

#[test]
fn a_damaged_metastore_is_not_taken_for_an_empty_one() {
    let damages: [fn(&mut Vec<u8>); 3] = [Vec::clear, |log| log.truncate(200), |log| log.fill(0x55)];
    for damage in damages {
        let home = tempdir().unwrap();
        drop(filled(home.path()));
        let path = released(home.path()).join("metastore/sled/db");
        let mut log = fs::read(&path).unwrap();
        damage(&mut log);
        fs::write(&path, log).unwrap();
        assert!(refusal(home.path()).contains("is damaged"));
        assert!(refusal(home.path()).contains("is damaged"), "nor at the second try");
    }
}

#[test]
fn a_record_that_sled_has_lost_is_noticed() {
    for prefix in ["d", "t", "c", "l", "p"] {
        let home = tempdir().unwrap();
        drop(filled(home.path()));
        let db = sled::open(released(home.path()).join("metastore/sled")).unwrap();
        db.remove(db.scan_prefix(prefix).keys().next().unwrap().unwrap()).unwrap();
        db.flush().unwrap();
        drop(db);
        let partitions =
            Metastore::open(released(home.path())).and_then(|metastore| metastore.partition_list(&name("sales")));
        assert!(partitions.unwrap_err().message.contains("is damaged"), "{prefix}");
    }
}
