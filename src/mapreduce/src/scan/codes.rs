//! Tests rows by their codes alone, once a predicate has been evaluated on every code of a cached column.

use std::ops::Range;

use arrow::buffer::BooleanBuffer;
use formats::cache::Codes;

/// Up to this many runs of passing codes are tested by vector comparisons; more need a table.
const MAX_RUNS: usize = 3;

pub enum CodeSet {
    /// Each run as its first code and the distance to its last.
    Runs(Vec<(u16, u16)>),
    Table(Vec<bool>),
}

impl CodeSet {
    pub fn new(passing: &BooleanBuffer) -> Self {
        let runs = passing.set_slices().take(MAX_RUNS + 1).map(|(start, end)| (start as u16, (end - start - 1) as u16));
        let runs: Vec<_> = runs.collect();
        if runs.len() <= MAX_RUNS { Self::Runs(runs) } else { Self::Table(passing.iter().collect()) }
    }
}

/// Clears the bit of each row of the window whose code is not in the runs.
pub fn keep_runs(bits: &mut [u64], codes: &Codes, window: Range<usize>, runs: &[(u16, u16)]) {
    // Repeating a run changes nothing, and lets one loop without branches serve any number of them.
    let runs: [_; MAX_RUNS] = std::array::from_fn(|i| runs[i.min(runs.len() - 1)]);
    match codes {
        Codes::U8(codes) => keep_runs_u8(bits, &codes[window], runs.map(|(first, span)| (first as u8, span as u8))),
        Codes::U16(codes) => keep_runs_u16(bits, &codes[window], runs),
        Codes::U32(_) => unreachable!("wide codes are too many to evaluate"),
    }
}

macro_rules! keep_runs_of {
    ($name:ident, $code:ty) => {
        #[multiversion::multiversion(targets("x86_64+avx512f+avx512bw+avx512vl", "x86_64+avx2"))]
        fn $name(bits: &mut [u64], codes: &[$code], [a, b, c]: [($code, $code); MAX_RUNS]) {
            let within = |code: $code, (first, span): ($code, $code)| code.wrapping_sub(first) <= span;
            let passes = |code| u8::from(within(code, a) | within(code, b) | within(code, c));
            let (groups, rest) = codes.as_chunks::<64>();
            for (word, group) in bits.iter_mut().zip(groups) {
                let mut flags = [0; 64];
                flags.iter_mut().zip(group).for_each(|(flag, &code)| *flag = passes(code));
                *word &= pack(&flags);
            }
            if let Some(word) = bits.get_mut(groups.len()) {
                *word &= rest.iter().enumerate().fold(0, |word, (i, &code)| word | u64::from(passes(code)) << i);
            }
        }
    };
}
keep_runs_of!(keep_runs_u8, u8);
keep_runs_of!(keep_runs_u16, u16);

/// One bit from each byte of 0 or 1; the multiplication moves eight of them into its top byte.
#[inline(always)]
fn pack(flags: &[u8; 64]) -> u64 {
    let eights = flags.as_chunks::<8>().0.iter().map(|&eight| u64::from_le_bytes(eight));
    eights.enumerate().fold(0, |word, (i, eight)| word | (eight.wrapping_mul(0x0102_0408_1020_4080) >> 56) << (8 * i))
}

/// Keeps the rows whose code the table allows.
pub fn keep_in_table(rows: &mut Vec<u32>, codes: &Codes, table: &[bool]) {
    fn keep(rows: &mut Vec<u32>, passes: impl Fn(usize) -> bool) {
        let mut kept = 0;
        for i in 0..rows.len() {
            let row = rows[i];
            rows[kept] = row;
            kept += usize::from(passes(row as usize));
        }
        rows.truncate(kept);
    }
    match codes {
        Codes::U8(codes) => keep(rows, |row| table[usize::from(codes[row])]),
        Codes::U16(codes) => keep(rows, |row| table[usize::from(codes[row])]),
        Codes::U32(codes) => keep(rows, |row| table[codes[row] as usize]),
    }
}
