//! The yardstick: bare ChaCha20 at the CPU's full vector width, sharing no code with the kernel.

use std::hint::black_box;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use fearless_simd_macros::simd;
use rand_chacha::ChaCha20Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::support::seconds;

/// The better of one and two interleaved vectors of blocks.
pub fn seconds_a_block() -> f64 {
    const BLOCKS: u32 = 1 << 20;
    let mut generator = ChaCha20Rng::from_seed([0; 32]);
    let expected = (0..16 * BLOCKS).fold(0, |sum, _| sum ^ generator.next_u32());
    let runs = (0..8).flat_map(|_| {
        [
            seconds(|| dispatch!(Level::new(), simd => xor_of_words::<_, 1>(simd, BLOCKS))),
            seconds(|| dispatch!(Level::new(), simd => xor_of_words::<_, 2>(simd, BLOCKS))),
        ]
    });
    let times = runs.inspect(|&(_, sum)| assert_eq!(sum, expected)).map(|(took, _)| took);
    times.fold(f64::MAX, f64::min) / f64::from(BLOCKS)
}

#[simd]
fn xor_of_words<S: Simd, const WAYS: usize>(simd: S, blocks: u32) -> u32 {
    let mut sum = S::u32s::splat(simd, 0);
    let mut start = [[sum; 16]; WAYS];
    for (way, state) in start.iter_mut().enumerate() {
        for (word, bytes) in state.iter_mut().zip(b"expand 32-byte k".as_chunks().0) {
            *word += u32::from_le_bytes(*bytes);
        }
        state[12] = S::u32s::from_fn(simd, |lane| (way * S::u32s::LEN + lane) as u32);
    }
    let lanes = (WAYS * S::u32s::LEN) as u32;
    for _ in 0..blocks / lanes {
        let mut states = *black_box(&start);
        for _ in 0..10 {
            macro_rules! quarters {
                ($($a:literal $b:literal $c:literal $d:literal),*) => {$(
                    for x in &mut states {
                        for (sum, term, mixed, turn) in [($a, $b, $d, 16), ($c, $d, $b, 12), ($a, $b, $d, 8), ($c, $d, $b, 7)] {
                            x[sum] += x[term];
                            x[mixed] ^= x[sum];
                            x[mixed] = (x[mixed] << turn) | (x[mixed] >> (32 - turn));
                        }
                    }
                )*};
            }
            quarters!(0 4 8 12, 1 5 9 13, 2 6 10 14, 3 7 11 15, 0 5 10 15, 1 6 11 12, 2 7 8 13, 3 4 9 14);
        }
        for way in 0..WAYS {
            for word in 0..16 {
                sum ^= states[way][word] + start[way][word];
            }
            start[way][12] += lanes;
        }
    }
    sum.as_slice().iter().fold(0, |all, word| all ^ word)
}
