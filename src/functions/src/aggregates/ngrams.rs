//! ngrams and context_ngrams: counts of runs of words, of which the rarest are dropped when there are too many.

use arrow::array::{Array, ArrayRef, AsArray, ListArray};
use common::{Field, HiveType, Result, Value};
use hashbrown::HashMap;
use itertools::Itertools;

use super::Bound;
use super::sketch::Sketch;
use crate::registry::{Call, Param};

/// However few are asked for, this many runs are tracked.
const LEAST_TRACKED: usize = 1000;
const LONGEST_RUN: usize = 1000;

pub(super) fn bind(call: &mut Call, with_context: bool) -> Result<Bound> {
    call.signature(&[Param::Any, if with_context { Param::Any } else { Param::Int }, Param::Int, Param::Int], 3)?;
    let words = HiveType::array(HiveType::String);
    match call.ty(0) {
        HiveType::Array(item) if item.is_text() => {}
        HiveType::Array(item) if matches!(&**item, HiveType::Array(word) if word.is_text()) => {}
        _ => return Err(call.wrong_type(0, "an array of words or of arrays of words")),
    }
    let count = |call: &Call, index| match call.required_constant(index)?.as_int() {
        Some(count @ 1..) => Ok(count as usize),
        _ => Err(call.wrong(format_args!("argument {} must be at least 1", index + 1))),
    };
    let pattern: Vec<_> = if with_context {
        call.cast(1, &words)?;
        let context = call.required_constant(1)?.as_list().unwrap_or_default();
        context.iter().map(|word| word.as_text().map(str::to_owned)).collect()
    } else {
        vec![None; count(call, 1)?.min(LONGEST_RUN + 1)]
    };
    if !pattern.contains(&None) || pattern.len() > LONGEST_RUN {
        return Err(call.wrong(format_args!("a run must leave a word open, and have at most {LONGEST_RUN} words")));
    }
    let wanted = count(call, 2)?;
    let tracked = LEAST_TRACKED.max(wanted * if call.args.len() == 4 { count(call, 3)? } else { 1 });
    let entry = HiveType::Struct(vec![Field::new("ngram", words), Field::new("estfrequency", HiveType::Double)]);
    Ngrams { pattern, wanted, tracked }.bound(HiveType::array(entry.clone()), HiveType::array(entry))
}

struct Ngrams {
    /// The words that a run must have; those left open are counted.
    pattern: Vec<Option<String>>,
    wanted: usize,
    tracked: usize,
}

/// By run: its open words, each followed by `WORD_END`.
type Counts = HashMap<Vec<u8>, f64>;

/// A byte that UTF-8 never holds.
const WORD_END: u8 = 0xff;

fn spell<'a>(words: impl Iterator<Item = &'a str>, run: &mut Vec<u8>) {
    run.clear();
    for word in words {
        run.extend_from_slice(word.as_bytes());
        run.push(WORD_END);
    }
}

fn words_of(run: &[u8]) -> impl Iterator<Item = &[u8]> {
    run[..run.len() - 1].split(|&byte| byte == WORD_END)
}

/// The `count` commonest, commonest first.
fn listed(counts: Counts, count: usize) -> Value {
    let entry = |(run, times): (&Vec<u8>, &f64)| {
        let words = words_of(run).map(|word| Value::Text(String::from_utf8_lossy(word).into_owned()));
        Value::List(vec![Value::List(words.collect()), Value::Float(*times)])
    };
    let commonest =
        counts.iter().k_smallest_by(count, |a, b| b.1.total_cmp(a.1).then_with(|| words_of(a.0).cmp(words_of(b.0))));
    if counts.is_empty() { Value::Null } else { Value::List(commonest.map(entry).collect()) }
}

impl Ngrams {
    fn count(&self, counts: &mut Counts, run: &[u8], times: f64) {
        *counts.entry_ref(run).or_default() += times;
        if counts.len() > 2 * self.tracked {
            let mut runs = counts.drain().collect_vec();
            runs.select_nth_unstable_by(self.tracked, |a, b| b.1.total_cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
            counts.extend(runs.into_iter().take(self.tracked));
        }
    }

    fn add_sentence(&self, counts: &mut Counts, sentence: &ArrayRef) {
        let (words, mut run) = (sentence.as_string_view().iter().flatten().collect_vec(), Vec::new());
        for window in words.windows(self.pattern.len()) {
            let pairs = window.iter().zip(&self.pattern);
            if pairs.clone().all(|(word, fixed)| fixed.as_ref().is_none_or(|fixed| fixed == word)) {
                spell(pairs.filter(|(_, fixed)| fixed.is_none()).map(|(word, _)| *word), &mut run);
                self.count(counts, &run, 1.0);
            }
        }
    }
}

impl Sketch for Ngrams {
    type State = Counts;
    type Input = ListArray;

    fn prepare(&self, array: &ArrayRef) -> Result<ListArray> {
        Ok(array.as_list().clone())
    }

    fn add(&self, counts: &mut Counts, input: &ListArray, row: usize) {
        let items = input.value(row);
        match items.as_list_opt::<i32>() {
            Some(sentences) => sentences.iter().flatten().for_each(|sentence| self.add_sentence(counts, &sentence)),
            None if items.len() >= self.pattern.len() => self.add_sentence(counts, &items),
            None => {}
        }
    }

    fn export(&self, counts: Counts) -> Value {
        listed(counts, self.tracked)
    }

    fn merge(&self, counts: &mut Counts, exported: &Value) {
        let mut run = Vec::new();
        for entry in exported.as_list().unwrap_or_default() {
            if let Some([Value::List(words), Value::Float(times)]) = entry.as_list() {
                spell(words.iter().filter_map(Value::as_text), &mut run);
                self.count(counts, &run, *times);
            }
        }
    }

    fn finish(&self, counts: Counts) -> Value {
        listed(counts, self.wanted)
    }

    /// A guess, at a few short words for each run.
    fn heap_bytes(counts: &Counts) -> usize {
        counts.capacity() * 64
    }
}
