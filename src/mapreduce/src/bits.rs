//! From a mask to row numbers, without a branch for each row.

use arrow::buffer::BooleanBuffer;

/// The positions of the set bits, each plus `first`.
#[multiversion::multiversion(targets("x86_64+avx2+bmi1+popcnt"))]
pub fn set_positions(bits: &BooleanBuffer, first: u32) -> Vec<u32> {
    /// For each byte, the positions of its set bits.
    static POSITIONS: [[u8; 8]; 256] = {
        let mut table = [[0; 8]; 256];
        let mut i = 0;
        while i < 256 * 8 {
            let (byte, bit) = (i / 8, i % 8);
            table[byte][(byte as u8 & ((1 << bit) - 1)).count_ones() as usize] = bit as u8;
            i += 1;
        }
        table
    };
    let mut positions = vec![0; bits.count_set_bits() + 8];
    let mut count = 0;
    for (i, mut word) in bits.bit_chunks().iter_padded().enumerate() {
        let base = first + 64 * i as u32;
        if word.count_ones() <= 4 {
            while word != 0 {
                positions[count] = base + word.trailing_zeros();
                count += 1;
                word &= word - 1;
            }
            continue;
        }
        for (j, byte) in word.to_le_bytes().into_iter().enumerate() {
            let eight = POSITIONS[usize::from(byte)].map(|bit| base + 8 * j as u32 + u32::from(bit));
            positions[count..count + 8].copy_from_slice(&eight);
            count += byte.count_ones() as usize;
        }
    }
    positions.truncate(count);
    positions
}
