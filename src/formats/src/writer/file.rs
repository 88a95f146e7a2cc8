//! One file in the staging folder.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use common::{Batch, Result};

use super::routes::Route;
use super::{Encoder, FileWriter, WrittenFile};

/// Bytes go to the file once there are this many.
const WRITE_BYTES: usize = 512 << 10;

pub(super) struct StagedFile {
    format: Arc<dyn FileWriter>,
    staging: PathBuf,
    /// Such as `000003_0`.
    stem: String,
    /// Its path is the folder's until the file has been created.
    written: WrittenFile,
    is_created: bool,
    encoder: Option<Box<dyn Encoder>>,
    unwritten: Vec<u8>,
}

impl StagedFile {
    pub fn new(staging: &Path, route: &Route, task: u32, format: Arc<dyn FileWriter>) -> Self {
        let Route { folder, partition, bucket } = route.clone();
        Self {
            format,
            staging: staging.to_owned(),
            stem: format!("{:06}_0", bucket.unwrap_or(task)),
            written: WrittenFile { path: folder, partition, bucket, rows: 0, readable_rows: None, bytes: 0 },
            is_created: false,
            encoder: None,
            unwritten: Vec::new(),
        }
    }

    pub fn path(&self) -> PathBuf {
        self.staging.join(&self.written.path)
    }

    pub fn written(&self) -> WrittenFile {
        self.written.clone()
    }

    pub fn memory(&self) -> usize {
        self.unwritten.capacity() + self.encoder.as_ref().map_or(0, |encoder| encoder.memory())
    }

    pub fn write(&mut self, batch: &Batch) -> Result<()> {
        let encoder = match &mut self.encoder {
            Some(encoder) => encoder,
            None => self.encoder.insert(self.format.clone().start(&mut self.unwritten)?),
        };
        encoder.write(batch, &mut self.unwritten)?;
        self.written.rows += batch.rows as u64;
        self.written.readable_rows = encoder.keeps_row_count().then_some(self.written.rows);
        if self.unwritten.len() >= WRITE_BYTES { self.append() } else { Ok(()) }
    }

    pub fn flush(&mut self) -> Result<()> {
        if let Some(encoder) = &mut self.encoder {
            encoder.flush(&mut self.unwritten)?;
        }
        self.append()?;
        self.unwritten = Vec::new();
        Ok(())
    }

    pub fn finish(&mut self) -> Result<()> {
        if let Some(mut encoder) = self.encoder.take() {
            encoder.finish(&mut self.unwritten)?;
        }
        self.flush()
    }

    fn append(&mut self) -> Result<()> {
        if !self.unwritten.is_empty() {
            let mut file =
                if self.is_created { File::options().append(true).open(self.path())? } else { self.create()? };
            file.write_all(&self.unwritten)?;
            self.written.bytes += self.unwritten.len() as u64;
            self.unwritten.clear();
        }
        Ok(())
    }

    /// Several tasks may write the same bucket, and then the later ones take Hive's `_copy_N` names.
    fn create(&mut self) -> Result<File> {
        let folder = self.path();
        fs::create_dir_all(&folder)?;
        let suffix = self.format.suffix().map(|suffix| format!(".{suffix}")).unwrap_or_default();
        let (mut name, mut copies) = (format!("{}{suffix}", self.stem), 0);
        let file = loop {
            match File::create_new(folder.join(&name)) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => copies += 1,
                file => break file?,
            }
            name = format!("{}_copy_{copies}{suffix}", self.stem);
        };
        self.written.path.push(name);
        self.is_created = true;
        Ok(file)
    }
}
