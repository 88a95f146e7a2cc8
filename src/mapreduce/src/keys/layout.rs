//! Packs lanes into words.

use arrow::buffer::{BooleanBuffer, NullBuffer};

use super::{Lane, MISSING};

/// Packed keys: one vector for each word of the key, one entry for each row.
pub type Packed = Vec<Vec<u64>>;

#[derive(Clone, Copy, Default)]
struct Field {
    word: usize,
    shift: u32,
    bits: u32,
}

impl Field {
    fn mask(self) -> u64 {
        u64::MAX.checked_shr(64 - self.bits).unwrap_or(0)
    }
}

/// One lane: its distance from `base`, and a bit for NULL once one has been seen.
#[derive(Clone, Copy, Default)]
struct Slot {
    base: i64,
    value: Field,
    null: Field,
}

#[derive(Clone, Default)]
pub struct Layout {
    slots: Vec<Slot>,
    words: usize,
    bits: u32,
}

/// The bits that hold every distance from `low` up to `high`.
pub fn bits_for(low: i64, high: i64) -> u32 {
    64 - high.abs_diff(low).leading_zeros()
}

impl Layout {
    /// The layout that holds every set of lanes. With `previous`, a lane that outgrew it gets room to grow further.
    pub fn covering(sets: &[&[Lane]], previous: Option<&Self>) -> Self {
        let mut layout = Self { slots: Vec::new(), words: 1, bits: 0 };
        let mut used = 0;
        let mut place = |layout: &mut Self, bits: u32| {
            if used + bits > 64 {
                (layout.words, used) = (layout.words + 1, 0);
            }
            let field = Field { word: layout.words - 1, shift: used % 64, bits };
            used += bits;
            layout.bits += bits;
            field
        };
        for i in 0..sets[0].len() {
            let lanes = || sets.iter().map(|set| &set[i]);
            let ranges = lanes().filter_map(Lane::range);
            let (low, high) = ranges.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0, 0));
            let (mut base, mut bits) = (low, bits_for(low, high));
            if let Some(old) = previous.and_then(|previous| previous.slots.get(i)) {
                let outgrown = |value: i64| value.wrapping_sub(old.base) as u64 > old.value.mask();
                let grows = outgrown(low) || outgrown(high);
                bits = bits.max(old.value.bits + u32::from(grows)).min(64);
                let spare = Field { bits, ..Field::default() }.mask() - high.abs_diff(low);
                base = low.wrapping_sub(if low < old.base { spare / 2 } else { 0 } as i64);
            }
            let value = place(&mut layout, bits);
            let null = place(&mut layout, lanes().any(|lane| lane.nulls.is_some()).into());
            layout.slots.push(Slot { base, value, null });
        }
        layout
    }

    pub fn words(&self) -> usize {
        self.words
    }

    pub fn bits(&self) -> u32 {
        self.bits
    }

    /// For a key of one lane without NULLs: what is subtracted from a value to pack it.
    pub fn single_base(&self) -> Option<i64> {
        matches!(self.slots[..], [Slot { null: Field { bits: 0, .. }, .. }]).then(|| self.slots[0].base)
    }

    /// Packs the rows. The flag is false if some value did not fit; those rows then hold nonsense.
    pub fn pack(&self, lanes: &[Lane], rows: usize) -> (Packed, bool) {
        let mut words = vec![vec![0; rows]; self.words];
        let mut fits = lanes.len() == self.slots.len();
        for (slot, lane) in self.slots.iter().zip(lanes) {
            let (mask, shift) = (slot.value.mask(), slot.value.shift);
            let Some(nulls) = &lane.nulls else {
                fits &= pack_values(&mut words[slot.value.word], &lane.values, slot.base, mask, shift);
                continue;
            };
            let mut values = lane.values.to_vec();
            for row in (!nulls.inner()).set_indices() {
                values[row] = slot.base;
                words[slot.null.word][row] |= slot.null.mask() << slot.null.shift;
            }
            fits &= pack_values(&mut words[slot.value.word], &values, slot.base, mask, shift) && slot.null.bits > 0;
        }
        (words, fits)
    }

    /// Sets `ids` to [`MISSING`] for the rows that [`Self::pack`] could not hold.
    pub fn reject_misfits(&self, lanes: &[Lane], ids: &mut [u32]) {
        for (slot, lane) in self.slots.iter().zip(lanes) {
            let outside = |value: i64| value.wrapping_sub(slot.base) as u64 > slot.value.mask();
            let rows = ids.iter_mut().zip(&lane.values[..]);
            match &lane.nulls {
                None => rows.for_each(|(id, &value)| *id |= if outside(value) { MISSING } else { 0 }),
                Some(nulls) => rows.zip(nulls).for_each(|((id, &value), valid)| {
                    *id |= if (valid && outside(value)) || (!valid && slot.null.bits == 0) { MISSING } else { 0 };
                }),
            }
        }
    }

    pub fn unpack(&self, words: &Packed) -> Vec<Lane> {
        let lane = |&Slot { base, value, null }: &Slot| {
            let mask = value.mask();
            let values = words[value.word].iter().map(|word| base.wrapping_add((word >> value.shift & mask) as i64));
            let flags = &words[null.word];
            let nulls = (null.bits > 0).then(|| {
                NullBuffer::new(BooleanBuffer::collect_bool(flags.len(), |i| flags[i] >> null.shift & 1 == 0))
            });
            Lane { values: values.collect(), nulls }
        };
        self.slots.iter().map(lane).collect()
    }
}

#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw+avx512vl+avx512dq", "x86_64+avx2"))]
fn pack_values(words: &mut [u64], values: &[i64], base: i64, mask: u64, shift: u32) -> bool {
    let mut seen = 0;
    for (word, value) in words.iter_mut().zip(values) {
        let distance = value.wrapping_sub(base) as u64;
        seen |= distance;
        *word |= (distance & mask) << shift;
    }
    seen <= mask
}
