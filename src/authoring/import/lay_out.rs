//! Lays out a reel strip from each gem's count.

use rand_chacha::ChaCha20Rng;
use rand_chacha::rand_core::Rng;

/// One gem on one reel.
pub(super) struct Stock<'a> {
    pub name: &'a str,
    pub count: usize,
    /// The length of its runs.
    pub stack: Option<usize>,
    /// At most one run begins in any so many stops.
    pub apart: Option<usize>,
}

impl Stock<'_> {
    fn run(&self) -> usize {
        self.stack.unwrap_or(1)
    }

    /// The least distance between the starts of its runs, which must not touch, and whether that was asked for.
    fn spacing(&self) -> (usize, bool) {
        (self.apart.unwrap_or(0).max(self.run() + 1), self.stack.is_some() || self.apart > Some(1))
    }
}

/// By how many stops the runs are too close: those whose spacing was asked for, and the others.
fn crowding(runs: &[usize], stocks: &[Stock<'_>], length: usize) -> [usize; 2] {
    let (mut last, mut start, mut crowding) = (vec![0; stocks.len()], 0, [0; 2]);
    // The first lap only finds where each gem was last, since the strip's ends join.
    for (index, &gem) in runs.iter().chain(runs).enumerate() {
        let (least, is_asked) = stocks[gem].spacing();
        if index >= runs.len() && start - last[gem] < length {
            crowding[usize::from(!is_asked)] += least.saturating_sub(start - last[gem]);
        }
        (last[gem], start) = (start, start + stocks[gem].run());
    }
    crowding
}

/// Each stop as an index into `stocks`. It fails with a cause.
pub(super) fn lay_out(
    stocks: &[Stock<'_>],
    random: &mut ChaCha20Rng,
) -> Result<Vec<usize>, String> {
    const MOST_SWAPS: usize = 30_000;
    let length: usize = stocks.iter().map(|stock| stock.count).sum();
    let mut runs = Vec::new();
    for (gem, stock) in stocks.iter().enumerate() {
        let (count, (least, is_asked)) = (stock.count / stock.run(), stock.spacing());
        if stock.count % stock.run() > 0 {
            return Err(format!(
                "{} of `{}` make no whole stacks of {}",
                stock.count,
                stock.name,
                stock.run()
            ));
        }
        if is_asked && count > 1 && count.saturating_mul(least) > length {
            return Err(format!(
                "{length} stops are too few to keep {} of `{}` so far apart",
                stock.count, stock.name
            ));
        }
        // Each run starts in its own share of the strip, and evenly spaced if its spacing matters.
        let phase = random.next_u32();
        for run in 0..count as u64 {
            runs.push((
                ((run << 32) + u64::from(if is_asked { phase } else { random.next_u32() }))
                    / count as u64,
                gem,
            ));
        }
    }
    runs.sort();
    let mut runs: Vec<_> = runs.into_iter().map(|(_, gem)| gem).collect();
    let mut least = crowding(&runs, stocks, length);
    for _ in 0..MOST_SWAPS {
        if least == [0; 2] {
            break;
        }
        let [one, other] = [(); 2].map(|()| random.next_u32() as usize % runs.len());
        runs.swap(one, other);
        match crowding(&runs, stocks, length) {
            now if now <= least => least = now,
            _ => runs.swap(one, other),
        }
    }
    match least[0] {
        0 => Ok(runs.into_iter().flat_map(|gem| vec![gem; stocks[gem].run()]).collect()),
        _ => Err("no layout was found with all these stacks and distances".into()),
    }
}
