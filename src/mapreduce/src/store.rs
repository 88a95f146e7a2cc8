//! Rows that wait for a later reader: in memory while there is room, else in a scratch file.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::buffer::Buffer;
use arrow::datatypes::{Field, Schema};
use arrow::ipc::reader::StreamDecoder;
use arrow::ipc::writer::StreamWriter;
use common::{BATCH_ROWS, Batch, Error, Result};
use formats::cache::compact;

use crate::memory::{MemoryPool, Purpose, Reservation};

/// A batch that can be read any number of times.
#[derive(Clone)]
pub struct Chunk {
    pub rows: usize,
    /// Its size in memory, wherever it is now.
    pub bytes: usize,
    place: Place,
}

#[derive(Clone)]
enum Place {
    Memory { batch: Batch, held: Arc<Reservation> },
    Disk { file: Arc<File>, offset: u64, length: usize },
}

impl Chunk {
    pub fn read(&self) -> Result<Batch> {
        match &self.place {
            Place::Memory { batch, .. } => Ok(batch.clone()),
            Place::Disk { file, offset, length } => {
                let mut bytes = vec![0; *length];
                file.read_exact_at(&mut bytes, *offset).map_err(scratch_error)?;
                // SAFETY: this process wrote these bytes from valid arrays, to a file that has no name.
                let mut decoder = unsafe { StreamDecoder::new().with_skip_validation(true) };
                let batch = decoder.decode(&mut Buffer::from_vec(bytes))?;
                let batch = batch.ok_or_else(|| Error::execution("a scratch file is cut short"))?;
                Ok(Batch::new(batch.columns().to_vec(), self.rows))
            }
        }
    }

    /// The same rows in chunks of at most `rows`, unless they are on disk.
    pub fn divided(&self, rows: usize) -> Vec<Self> {
        let Place::Memory { batch, held } = &self.place else { return vec![self.clone()] };
        let part = |batch: Batch| Self {
            rows: batch.rows,
            bytes: self.bytes * batch.rows / self.rows,
            place: Place::Memory { batch, held: held.clone() },
        };
        batch.chunks(rows).map(part).collect()
    }
}

pub fn total_bytes(chunks: &[Chunk]) -> usize {
    chunks.iter().map(|chunk| chunk.bytes).sum()
}

pub fn total_rows(chunks: &[Chunk]) -> usize {
    chunks.iter().map(|chunk| chunk.rows).sum()
}

/// Reads chunks in order, joining small ones into full batches, and lets go of each as it passes.
pub fn read_all(chunks: Vec<Chunk>) -> impl Iterator<Item = Result<Batch>> + Send {
    let mut chunks = chunks.into_iter().peekable();
    std::iter::from_fn(move || {
        let mut group = vec![chunks.next()?];
        let mut rows = group[0].rows;
        while let Some(next) = chunks.next_if(|next| rows + next.rows <= BATCH_ROWS) {
            rows += next.rows;
            group.push(next);
        }
        Some(group.iter().map(Chunk::read).collect::<Result<Vec<_>>>().and_then(|parts| Batch::concat(&parts)))
    })
}

/// The same rows, holding on to little more memory than they use.
pub fn compacted(batch: &Batch) -> Batch {
    Batch::new(batch.columns.iter().map(compact).collect(), batch.rows)
}

pub fn footprint(batch: &Batch) -> usize {
    batch.columns.iter().map(|column| common::footprint(column)).sum()
}

/// Makes chunks for one operator.
pub struct Store {
    pool: Arc<MemoryPool>,
    scratch: Arc<PathBuf>,
    /// Has no name, so it vanishes with its last chunk, also after a crash.
    file: Option<(Arc<File>, u64)>,
    spilled: Arc<AtomicU64>,
}

impl Store {
    pub fn new(pool: Arc<MemoryPool>, scratch: Arc<PathBuf>, spilled: Arc<AtomicU64>) -> Self {
        Self { pool, scratch, file: None, spilled }
    }

    /// Another store of the same operator, with its own file.
    pub fn sibling(&self) -> Self {
        Self::new(self.pool.clone(), self.scratch.clone(), self.spilled.clone())
    }

    pub fn pool(&self) -> &Arc<MemoryPool> {
        &self.pool
    }

    pub fn keep(&mut self, batch: &Batch) -> Result<Chunk> {
        Ok(self.keep_slices(batch, &[batch.rows])?.remove(0))
    }

    /// Keeps consecutive slices of these lengths.
    pub fn keep_slices(&mut self, batch: &Batch, lengths: &[usize]) -> Result<Vec<Chunk>> {
        let batch = compacted(batch);
        let bytes = footprint(&batch);
        let mut reservation = self.pool.reservation(Purpose::Waiting);
        let held = reservation.try_resize(bytes).then(|| Arc::new(reservation));
        let mut start = 0;
        let keep = |&rows: &usize| {
            let slice = batch.slice(start, rows);
            start += rows;
            let place = match &held {
                Some(held) => Place::Memory { batch: slice, held: held.clone() },
                None => self.write(&compacted(&slice))?,
            };
            Ok(Chunk { rows, bytes: bytes * rows / batch.rows.max(1), place })
        };
        lengths.iter().map(keep).collect()
    }

    fn write(&mut self, batch: &Batch) -> Result<Place> {
        let fields = batch.columns.iter().map(|column| Field::new("", column.data_type().clone(), true));
        let schema = Arc::new(Schema::new(fields.collect::<Vec<_>>()));
        let options = RecordBatchOptions::new().with_row_count(Some(batch.rows));
        let mut writer = StreamWriter::try_new(Vec::new(), &schema)?;
        writer.write(&RecordBatch::try_new_with_options(schema, batch.columns.clone(), &options)?)?;
        let bytes = writer.into_inner()?;

        let (file, end) = match &mut self.file {
            Some(open) => open,
            none => none.insert((Arc::new(tempfile::tempfile_in(&*self.scratch).map_err(scratch_error)?), 0)),
        };
        let offset = *end;
        file.write_all_at(&bytes, offset).map_err(scratch_error)?;
        *end += bytes.len() as u64;
        self.spilled.fetch_add(bytes.len() as u64, Ordering::Relaxed);
        Ok(Place::Disk { file: file.clone(), offset, length: bytes.len() })
    }
}

fn scratch_error(error: std::io::Error) -> Error {
    Error::from(error).context("cannot spill to the scratch folder")
}

/// Batches that wait to be processed together.
#[derive(Default)]
pub struct Pending {
    batches: Vec<Batch>,
    pub rows: usize,
    pub bytes: usize,
}

impl Pending {
    pub fn push(&mut self, batch: &Batch) {
        let batch = compacted(batch);
        self.rows += batch.rows;
        self.bytes += footprint(&batch);
        self.batches.push(batch);
    }

    /// All of the rows, if there are any; nothing is pending afterwards.
    pub fn take(&mut self) -> Result<Option<Batch>> {
        let Self { batches, rows, .. } = std::mem::take(self);
        (rows > 0).then(|| Batch::concat(&batches)).transpose()
    }
}
