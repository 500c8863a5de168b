//! Seeded damage to files.

use std::env;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;

/// Runs `case` for each seed, and names the seed if it panics.
pub fn each_seed(usual_cases: u64, mut case: impl FnMut(&mut Rng)) {
    let setting = |name, default| env::var(name).map_or(default, |text| text.parse().unwrap());
    let first = setting("YUREE_TEST_SEED", 0);
    for seed in first..first + setting("YUREE_TEST_CASES", usual_cases) {
        let outcome = catch_unwind(AssertUnwindSafe(|| case(&mut Rng::with_seed(seed))));
        assert!(outcome.is_ok(), "rerun with YUREE_TEST_SEED={seed} YUREE_TEST_CASES=1");
    }
}

/// One copy in ten is cut short. The others have one to four bits flipped, within `places`.
pub fn copy_of(file: &[u8], places: &[Range<usize>], rng: &mut Rng) -> Vec<u8> {
    if rng.u8(..10) == 0 {
        return file[..rng.usize(..file.len())].to_vec();
    }
    let (mut copy, length) = (file.to_vec(), places.iter().map(Range::len).sum::<usize>());
    for _ in 0..[1, 1, 1, 2, 2, 4][rng.usize(..6)] {
        let mut index = rng.usize(..length);
        for place in places {
            if index < place.len() {
                copy[place.start + index] ^= 1 << rng.u8(..8);
                break;
            }
            index -= place.len();
        }
    }
    copy
}
