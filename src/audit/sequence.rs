//! Tests whether a sequence looks like independent draws, each from a table of weights of its own.
//!
//! Tables differ from draw to draw. So the runs and correlation statistics sum, over the draws, a
//! term whose mean and variance are known given the draw before. Such sums are normal in the limit,
//! however rounds and sessions end.

use statrs::distribution::{ChiSquared, ContinuousCDF};
use statrs::function::erf::erfc;

/// Below these, the limiting distributions are too rough for p-values this small.
const LEAST_EXPECTED: f64 = 50.0;
const LEAST_VARIANCE: f64 = 200.0;

struct Table {
    chances: Vec<f64>,
    /// Each entry's number in standard units.
    scores: Vec<f64>,
    counts: Vec<u64>,
}

/// A sum of terms with mean 0, and the sum of their variances.
#[derive(Clone, Copy, Default)]
struct CentredSum {
    sum: f64,
    variance: f64,
}

#[derive(Default)]
pub(super) struct Sequence {
    tables: Vec<Table>,
    /// The entry drawn last, and its score.
    last: Option<(usize, f64)>,
    repeats: CentredSum,
    products: CentredSum,
}

impl Table {
    fn new(chances: Vec<f64>) -> Self {
        let moment = |of: &dyn Fn(f64) -> f64| {
            chances.iter().enumerate().map(|(entry, chance)| chance * of(entry as f64)).sum::<f64>()
        };
        let mean = moment(&|entry| entry);
        let deviation = moment(&|entry| (entry - mean).powi(2)).sqrt();
        let scores = (0..chances.len())
            .map(|entry| if deviation > 0.0 { (entry as f64 - mean) / deviation } else { 0.0 });
        Self { scores: scores.collect(), counts: vec![0; chances.len()], chances }
    }

    /// For each entry, and for each run of entries up to the last, how far its count is from its
    /// chance, as a signed score z. Chernoff's bound, exp(-z²/2), holds for its tail at any count.
    fn deviations(&self) -> Vec<f64> {
        let draws = self.counts.iter().sum::<u64>() as f64;
        let term = |seen: f64, chance: f64| {
            if seen > 0.0 { seen * (seen / (draws * chance)).ln() } else { 0.0 }
        };
        let single =
            self.chances.iter().zip(&self.counts).map(|(&chance, &count)| (chance, count as f64));
        let from_here_on = single.clone().rev().scan((0.0, 0.0), |sum, (chance, count)| {
            *sum = (sum.0 + chance, sum.1 + count);
            Some(*sum)
        });
        let sets = single
            .chain(from_here_on.skip(1))
            .filter(|&(chance, _)| draws > 0.0 && chance > 0.0 && chance < 1.0 - 1e-12);
        let score = |(chance, seen): (f64, f64)| {
            let divergence = term(seen, chance) + term(draws - seen, 1.0 - chance);
            (2.0 * divergence.max(0.0)).sqrt().copysign(seen - draws * chance)
        };
        sets.map(score).collect()
    }

    /// The statistic and its degrees of freedom, with rare entries pooled until they are common enough.
    fn chi_square(&self) -> (f64, f64) {
        let draws = self.counts.iter().sum::<u64>() as f64;
        let entries = self.chances.iter().zip(&self.counts);
        let mut entries: Vec<_> =
            entries.map(|(chance, &count)| [chance * draws, count as f64]).collect();
        entries.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let (mut pools, mut pool) = (Vec::<[f64; 2]>::new(), [0.0; 2]);
        for [expected, seen] in entries {
            pool = [pool[0] + expected, pool[1] + seen];
            if pool[0] >= LEAST_EXPECTED {
                pools.push(std::mem::take(&mut pool));
            }
        }
        let Some(last) = pools.last_mut() else { return (0.0, 0.0) };
        *last = [last[0] + pool[0], last[1] + pool[1]];
        let terms = pools.iter().map(|[expected, seen]| (seen - expected).powi(2) / expected);
        (terms.sum(), (pools.len() - 1) as f64)
    }
}

impl Sequence {
    /// Gives the number of the table with these weights, which is added if it is new.
    pub fn table(&mut self, weights: &[u32]) -> usize {
        let total: f64 = weights.iter().copied().map(f64::from).sum();
        let chances: Vec<_> = weights.iter().map(|&weight| f64::from(weight) / total).collect();
        self.tables.iter().position(|table| table.chances == chances).unwrap_or_else(|| {
            self.tables.push(Table::new(chances));
            self.tables.len() - 1
        })
    }

    pub fn add(&mut self, table: usize, entry: usize) {
        let table = &mut self.tables[table];
        // A table of one entry is no draw, and would hide a link between the draws around it.
        if table.chances.len() == 1 {
            return;
        }
        table.counts[entry] += 1;
        if let Some((last, last_score)) = self.last.replace((entry, table.scores[entry])) {
            let chance = table.chances.get(last).copied().unwrap_or(0.0);
            self.repeats.sum += f64::from(entry == last) - chance;
            self.repeats.variance += chance * (1.0 - chance);
            self.products.sum += last_score * table.scores[entry];
            self.products.variance += last_score * last_score;
        }
    }

    pub fn draws(&self) -> u64 {
        self.tables.iter().flat_map(|table| &table.counts).sum()
    }

    /// Each test that has enough draws: its name, statistic and p-value.
    pub fn results(&self) -> Vec<(&'static str, f64, f64)> {
        let tables = self.tables.iter().map(Table::chi_square);
        let (chi, freedom) = tables.fold((0.0, 0.0), |(a, b), (c, d)| (a + c, b + d));
        let frequencies = ChiSquared::new(freedom)
            .ok()
            .map(|distribution| ("chi-square", chi, distribution.sf(chi)));
        // Fewer repeats are more runs.
        let sums = [("runs", -1.0, self.repeats), ("serial correlation", 1.0, self.products)];
        let sums = sums.into_iter().filter(|(.., terms)| terms.variance >= LEAST_VARIANCE);
        let scores = sums.map(|(name, sign, terms)| {
            let score = sign * terms.sum / terms.variance.sqrt();
            (name, score, erfc(score.abs() / std::f64::consts::SQRT_2))
        });
        // The tests above need many draws, and see little of entries that are rare.
        let deviations: Vec<_> = self.tables.iter().flat_map(Table::deviations).collect();
        let farthest = deviations.iter().max_by(|a, b| a.abs().total_cmp(&b.abs())).map(|&score| {
            let tails = 2.0 * deviations.len() as f64;
            ("farthest count", score, (tails * (-score * score / 2.0).exp()).min(1.0))
        });
        frequencies.into_iter().chain(scores).chain(farthest).collect()
    }
}
