//! Stable sorts that share one copy of the standard algorithm.
//!
//! Each call of `slice::sort_by` compiles a copy of its own, and dozens of them lengthen the build.
//! These are a little slower, so the inner loops of a simulation call the standard sorts directly.

use std::cmp::Ordering;

pub(crate) fn sort_by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    for (place, source) in swaps(items.len(), &|a, b| compare(&items[a], &items[b])).enumerate() {
        items.swap(place, source);
    }
}

pub(crate) fn sort_by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    sort_by(items, |a, b| key(a).cmp(&key(b)));
}

pub(crate) fn sort<T: Ord>(items: &mut [T]) {
    sort_by(items, T::cmp);
}

/// For each place in turn, the place to swap it with, so that the items end up in order.
#[inline(never)]
fn swaps(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> std::vec::IntoIter<usize> {
    let mut sources: Vec<_> = (0..count).collect();
    sources.sort_by(|&a, &b| compare(a, b));
    for place in 0..count {
        // An item from an earlier place has been swapped away already, perhaps more than once.
        while sources[place] < place {
            sources[place] = sources[sources[place]];
        }
    }
    sources.into_iter()
}

#[cfg(test)]
mod tests {
    use rand_chacha::ChaCha8Rng;
    use rand_chacha::rand_core::{Rng, SeedableRng};

    #[test]
    fn the_order_is_that_of_the_standard_stable_sort() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        for length in 0..200 {
            let mut items: Vec<_> = (0..length).map(|at| (random.next_u32() % 9, at)).collect();
            let mut expected = items.clone();
            expected.sort_by_key(|&(key, _)| key);
            super::sort_by_key(&mut items, |&(key, _)| key);
            assert_eq!(items, expected);
        }
    }
}
