//! Finds every field separator and line end in a buffer, 64 bytes at a step.
//!
//! A step compares its bytes with the separator, CR and LF, which gives a bit for each byte, and appends the positions
//! of the set bits. Nothing else looks at every byte of a text file.

/// A step may write this many entries, whatever number it then keeps.
const STEP: usize = 64;
/// Room is reserved for the worst case of this many bytes at a time.
const STRETCH: usize = 256 * STEP;

#[derive(Debug, Default, PartialEq)]
pub(super) struct Marks {
    /// Of separators and line ends alike.
    pub positions: Vec<u32>,
    /// Which entries of `positions` are line ends.
    pub line_ends: Vec<u32>,
    pub has_returns: bool,
    pub has_high_bytes: bool,
    /// The special byte occurs; or if that is a quote, does so otherwise than as the first and last byte of a field.
    pub has_specials: bool,
    /// A quote opens in the middle of a field, where it is plain text. The other marks are then wrong.
    pub has_stray_quotes: bool,
    pub ends_in_quotes: bool,
}

/// The bytes to look for, besides line ends.
#[derive(Clone, Copy)]
pub(super) struct Needles {
    pub separator: u8,
    pub special: u8,
    /// Then nothing between a pair of special bytes is marked.
    pub special_is_quote: bool,
}

/// Follows quotes from step to step. Each field is about the last byte of the step before.
struct Quotes {
    /// All ones or all zeros.
    inside: u64,
    ended_field: u64,
    closed: u64,
    strays: u64,
    inner: u64,
}

impl Quotes {
    /// The bytes of a step that are in quotes: those after an odd number of them.
    #[inline(always)]
    fn step(&mut self, quotes: u64, marks: u64, valid: u64) -> u64 {
        let inside = [1, 2, 4, 8, 16, 32].iter().fold(quotes, |parity, shift| parity ^ parity << shift) ^ self.inside;
        let (marks, closing) = (marks & !inside, quotes & !inside);
        let (after_mark, after_closing) = (marks << 1 | self.ended_field, closing << 1 | self.closed);
        self.strays |= quotes & inside & !(after_mark | after_closing);
        self.inner |= after_closing & !marks & valid;
        (self.inside, self.ended_field, self.closed) = ((inside as i64 >> 63) as u64, marks >> 63, closing >> 63);
        inside
    }
}

/// One bit for each byte of a step.
struct Masks {
    separators: u64,
    specials: u64,
    feeds: u64,
    returns: u64,
    high: u64,
}

/// Appends to the lists of `marks`, and sets its flags.
pub(super) fn scan(bytes: &[u8], needles: Needles, marks: &mut Marks) {
    #[cfg(target_arch = "x86_64")]
    {
        let counts_bits = is_x86_feature_detected!("popcnt") && is_x86_feature_detected!("bmi1");
        if counts_bits && is_x86_feature_detected!("avx512vbmi2") && is_x86_feature_detected!("avx512bw") {
            // SAFETY: the processor has the instructions.
            return unsafe { x86::scan_avx512(bytes, needles, marks) };
        }
        if counts_bits && is_x86_feature_detected!("avx2") {
            // SAFETY: the processor has the instructions.
            return unsafe { x86::scan_avx2(bytes, needles, marks) };
        }
    }
    scan_words(bytes, needles, marks);
}

/// `expand` writes the positions of a mask's bits, plus a base, to a place with room for [`STEP`] entries.
#[inline(always)]
fn scan_with(
    bytes: &[u8],
    has_quotes: bool,
    marks: &mut Marks,
    compare: impl Fn(&[u8; STEP]) -> Masks,
    expand: impl Fn(u64, u32, &mut [std::mem::MaybeUninit<u32>; STEP]),
) {
    let (mut returns, mut high, mut specials, mut base) = (0, 0, 0, 0);
    let mut quotes = Quotes { inside: 0, ended_field: 1, closed: 0, strays: 0, inner: 0 };
    for stretch in bytes.chunks(STRETCH) {
        marks.positions.reserve(stretch.len() + STEP);
        marks.line_ends.reserve(stretch.len() + STEP);
        let (known, known_ends) = (marks.positions.len(), marks.line_ends.len());
        let (positions, line_ends) = (marks.positions.spare_capacity_mut(), marks.line_ends.spare_capacity_mut());
        let (mut found, mut found_ends) = (0, 0);
        let (steps, rest) = stretch.as_chunks::<STEP>();
        let mut last = [0; STEP];
        last[..rest.len()].copy_from_slice(rest);
        for index in 0..stretch.len().div_ceil(STEP) {
            let (step, valid) = steps.get(index).map_or((&last, (1 << rest.len()) - 1), |step| (step, u64::MAX));
            let masks = compare(step);
            let mut ends = masks.feeds | masks.returns;
            let mut all = masks.separators & valid | ends;
            if has_quotes {
                let inside = quotes.step(masks.specials & valid, all, valid);
                (all, ends) = (all & !inside, ends & !inside);
            }
            specials |= masks.specials & valid;
            expand(all, base, positions[found..].first_chunk_mut().expect("room was reserved"));
            // Whether a step holds a line end is unpredictable, so the first is written without asking.
            loop {
                let before = ends.wrapping_sub(1) & !ends;
                line_ends[found_ends].write((known + found) as u32 + (all & before).count_ones());
                found_ends += usize::from(ends != 0);
                ends &= ends.wrapping_sub(1);
                if ends == 0 {
                    break;
                }
            }
            found += all.count_ones() as usize;
            returns |= masks.returns;
            high |= masks.high;
            base += STEP as u32;
        }
        // SAFETY: the steps wrote that many entries of the spare capacity.
        unsafe {
            marks.positions.set_len(known + found);
            marks.line_ends.set_len(known_ends + found_ends);
        }
    }
    marks.has_returns = returns != 0;
    marks.has_high_bytes = high != 0;
    marks.has_specials = if has_quotes { quotes.inner | quotes.strays } else { specials } != 0;
    marks.has_stray_quotes = quotes.strays != 0;
    marks.ends_in_quotes = quotes.inside != 0;
}

/// Eight entries at a time, so that the number of turns is easy to predict.
#[inline(always)]
fn expand_bits(mut mask: u64, base: u32, out: &mut [std::mem::MaybeUninit<u32>; STEP]) {
    for group in out.chunks_exact_mut(8) {
        for entry in group {
            entry.write(base + mask.trailing_zeros());
            mask &= mask.wrapping_sub(1);
        }
        if mask == 0 {
            break;
        }
    }
}

/// For any processor: eight bytes at a time in ordinary registers.
fn scan_words(bytes: &[u8], needles: Needles, marks: &mut Marks) {
    const LOW: u64 = 0x7f7f_7f7f_7f7f_7f7f;
    let compare = |step: &[u8; STEP]| {
        let gather = |high_bits: &dyn Fn(u64) -> u64| {
            step.as_chunks::<8>().0.iter().enumerate().fold(0, |mask, (index, word)| {
                let bits = high_bits(u64::from_le_bytes(*word)) & !LOW;
                mask | bits.wrapping_mul(0x0002_0408_1020_4081) >> 56 << (8 * index)
            })
        };
        let equal = |byte: u8| {
            gather(&|word| {
                let difference = word ^ u64::from_le_bytes([byte; 8]);
                !(((difference & LOW) + LOW) | difference)
            })
        };
        Masks {
            separators: equal(needles.separator),
            specials: equal(needles.special),
            feeds: equal(b'\n'),
            returns: equal(b'\r'),
            high: gather(&|word| word),
        }
    };
    scan_with(bytes, needles.special_is_quote, marks, compare, expand_bits);
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;
    use std::mem::MaybeUninit;

    use super::{Marks, Masks, Needles, STEP, expand_bits, scan_with};

    #[target_feature(enable = "avx2,bmi1,popcnt")]
    pub fn scan_avx2(bytes: &[u8], needles: Needles, marks: &mut Marks) {
        let compare = |step: &[u8; STEP]| {
            let [low, high]: [__m256i; 2] = bytemuck::cast(*step);
            let join = |low, high| {
                u64::from(_mm256_movemask_epi8(low) as u32) | u64::from(_mm256_movemask_epi8(high) as u32) << 32
            };
            let equal = |byte: u8| {
                let byte = _mm256_set1_epi8(byte as i8);
                join(_mm256_cmpeq_epi8(low, byte), _mm256_cmpeq_epi8(high, byte))
            };
            Masks {
                separators: equal(needles.separator),
                specials: equal(needles.special),
                feeds: equal(b'\n'),
                returns: equal(b'\r'),
                high: join(low, high),
            }
        };
        scan_with(bytes, needles.special_is_quote, marks, compare, expand_bits);
    }

    #[target_feature(enable = "avx512f,avx512bw,avx512vbmi2,bmi1,popcnt")]
    pub fn scan_avx512(bytes: &[u8], needles: Needles, marks: &mut Marks) {
        // SAFETY: the array is as long as the vector.
        let load = |step: &[u8; STEP]| unsafe { _mm512_loadu_si512(step.as_ptr().cast()) };
        let counting = load(&std::array::from_fn(|index| index as u8));
        let compare = |step: &[u8; STEP]| {
            let step = load(step);
            let equal = |byte: u8| _mm512_cmpeq_epi8_mask(step, _mm512_set1_epi8(byte as i8));
            let high = _mm512_movepi8_mask(step);
            Masks {
                separators: equal(needles.separator),
                specials: equal(needles.special),
                feeds: equal(b'\n'),
                returns: equal(b'\r'),
                high,
            }
        };
        let expand = |mask: u64, base: u32, out: &mut [MaybeUninit<u32>; STEP]| {
            let packed = _mm512_maskz_compress_epi8(mask, counting);
            let mut store = |at: usize, quarter: __m128i| {
                let positions = _mm512_add_epi32(_mm512_cvtepu8_epi32(quarter), _mm512_set1_epi32(base as i32));
                // SAFETY: the slice has the vector's sixteen entries.
                unsafe { _mm512_storeu_si512(out[at..at + 16].as_mut_ptr().cast(), positions) };
            };
            store(0, _mm512_castsi512_si128(packed));
            if mask.count_ones() > 16 {
                store(16, _mm512_extracti32x4_epi32::<1>(packed));
                store(32, _mm512_extracti32x4_epi32::<2>(packed));
                store(48, _mm512_extracti32x4_epi32::<3>(packed));
            }
        };
        scan_with(bytes, needles.special_is_quote, marks, compare, expand);
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn every_scanner_finds_what_a_plain_loop_finds() {
        let mut random = StdRng::seed_from_u64(7);
        for length in (0..200).chain([STRETCH - 1, STRETCH, 2 * STRETCH + 70]) {
            let alphabet = &b"\n\r,\0a\xfebcdefghij"[random.random_range(0..3)..random.random_range(3..15)];
            let bytes: Vec<u8> = (0..length).map(|_| *alphabet.choose(&mut random).unwrap()).collect();
            let separator = *[b',', 0, 0xfe].choose(&mut random).unwrap();
            let mut expected = Marks { has_returns: bytes.contains(&b'\r'), ..Marks::default() };
            (expected.has_high_bytes, expected.has_specials) = (!bytes.is_ascii(), bytes.contains(&b'a'));
            for (position, byte) in bytes.iter().enumerate() {
                if b"\r\n".contains(byte) {
                    expected.line_ends.push(expected.positions.len() as u32);
                }
                if [b'\r', b'\n', separator].contains(byte) {
                    expected.positions.push(position as u32);
                }
            }
            let check = |scan: &dyn Fn(&[u8], Needles, &mut Marks)| {
                let mut marks = Marks::default();
                scan(&bytes, Needles { separator, special: b'a', special_is_quote: false }, &mut marks);
                assert!(marks == expected, "{length} bytes");
            };
            check(&scan);
            check(&scan_words);
            #[cfg(target_arch = "x86_64")]
            if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi1") {
                // SAFETY: the processor has the instructions.
                check(&|bytes, needles, marks| unsafe { x86::scan_avx2(bytes, needles, marks) });
            }
        }
    }
}
