//! Random numbers that repeat Java's for the same seed.

use common::{HiveType, Result};
use parking_lot::Mutex;

use crate::registry::{Call, Kernel, Param};

const MULTIPLIER: u64 = 0x5_deec_e66d;

/// The 48-bit linear congruential generator that Java specifies.
#[derive(Clone)]
pub(crate) struct JavaRandom(u64);

impl JavaRandom {
    pub fn new(seed: i64) -> Self {
        Self(seed as u64 ^ MULTIPLIER)
    }

    fn next_bits(&mut self, count: u32) -> u64 {
        self.0 = self.0.wrapping_mul(MULTIPLIER).wrapping_add(11) & ((1 << 48) - 1);
        self.0 >> (48 - count)
    }

    pub fn next_double(&mut self) -> f64 {
        ((self.next_bits(26) << 27) + self.next_bits(27)) as f64 / (1u64 << 53) as f64
    }
}

pub(super) fn bind(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::BigInt], 0)?;
    let seeded = Mutex::new(None);
    Kernel::new(HiveType::Double, move |args| {
        let numbers = |random: &mut JavaRandom| args.doubles(|_| Some(random.next_double()));
        Ok(match args.values {
            [] => numbers(&mut JavaRandom::new(rand::random())),
            _ => numbers(seeded.lock().get_or_insert_with(|| JavaRandom::new(args.bigint(0).get(0).unwrap_or(0)))),
        })
    })
}
