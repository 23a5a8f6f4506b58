//! Whether the drawn gems look like independent draws from their weights.
//!
//! Weights may differ by column and row. So the runs and correlation statistics sum, over the draws,
//! a term whose mean and variance are known given the draw before. Such sums are normal in the limit,
//! however rounds and sessions end.

use serde::Serialize;
use statrs::distribution::{ChiSquared, ContinuousCDF};
use statrs::function::erf::erfc;

use super::design::Design;
use super::{Observed, Subject};
use crate::game::board::Matrix;
use crate::game::rules::{Level, Weights};

/// Below these, the limiting distributions are too rough for p-values this small.
const LEAST_EXPECTED: f64 = 50.0;
const LEAST_VARIANCE: f64 = 200.0;

#[derive(Debug, Clone, Serialize)]
pub(crate) struct GemTest {
    #[serde(flatten)]
    pub subject: Subject,
    pub test: &'static str,
    pub draws: u64,
    /// Chi-square, or a standard normal score.
    pub statistic: f64,
    pub p_value: f64,
    /// The test fails below this.
    pub threshold: f64,
    pub passed: bool,
}

#[derive(Clone)]
struct Table {
    chances: Vec<f64>,
    /// Each gem's number in standard units.
    scores: Vec<f64>,
    counts: Vec<u64>,
}

/// A sum of terms with mean 0, and the sum of their variances.
#[derive(Clone, Copy, Default)]
struct Drift {
    sum: f64,
    variance: f64,
}

#[derive(Clone)]
pub(super) struct GemCounts {
    /// One for each different table of weights.
    tables: Vec<Table>,
    /// The table of each column of the opening board, then of each column above it.
    table_of: Vec<usize>,
    opening_cells: usize,
    /// An opening board without a run is not made of independent draws, and is left out.
    cells_left_out: usize,
    /// The gem before, and its score.
    last: Option<(usize, f64)>,
    repeats: Drift,
    products: Drift,
}

impl Table {
    fn new(weights: &Weights) -> Self {
        let chances: Vec<_> = (0..weights.each().len()).map(|gem| weights.chance(gem)).collect();
        let moment = |of: &dyn Fn(f64) -> f64| {
            chances.iter().enumerate().map(|(gem, chance)| chance * of(gem as f64)).sum::<f64>()
        };
        let mean = moment(&|gem| gem);
        let deviation = moment(&|gem| (gem - mean).powi(2)).sqrt();
        let scores = (0..chances.len())
            .map(|gem| if deviation > 0.0 { (gem as f64 - mean) / deviation } else { 0.0 });
        Self { scores: scores.collect(), counts: vec![0; chances.len()], chances }
    }

    /// The statistic and its degrees of freedom, with the rarest gems pooled until they are common enough.
    fn chi_square(&self) -> (f64, f64) {
        let draws = self.counts.iter().sum::<u64>() as f64;
        let mut cells: Vec<_> = self
            .chances
            .iter()
            .zip(&self.counts)
            .map(|(chance, &count)| (chance * draws, count as f64))
            .collect();
        cells.sort_by(|a, b| b.0.total_cmp(&a.0));
        while let [.., next, rarest] = &mut cells[..]
            && rarest.0 < LEAST_EXPECTED
        {
            *next = (next.0 + rarest.0, next.1 + rarest.1);
            cells.pop();
        }
        let terms = cells
            .iter()
            .filter(|(expected, _)| *expected > 0.0)
            .map(|(expected, seen)| (seen - expected).powi(2) / expected);
        (terms.sum(), (cells.len() - 1) as f64)
    }
}

impl GemCounts {
    pub fn new(level: &Level) -> Self {
        let mut distinct: Vec<&Weights> = Vec::new();
        let table_of =
            level.opening_weights().iter().chain(level.refill_weights()).map(|weights| {
                distinct.iter().position(|&other| other == weights).unwrap_or_else(|| {
                    distinct.push(weights);
                    distinct.len() - 1
                })
            });
        let table_of = table_of.collect();
        let (repeats, products) = Default::default();
        Self {
            tables: distinct.into_iter().map(Table::new).collect(),
            table_of,
            opening_cells: level.grid().cell_count(),
            cells_left_out: level.moves().map_or(0, |_| level.grid().cell_count()),
            last: None,
            repeats,
            products,
        }
    }

    pub fn add(&mut self, matrix: &Matrix) {
        let columns = matrix.columns();
        for (cell, gem) in
            matrix.gems().iter().map(|gem| gem.index()).enumerate().skip(self.cells_left_out)
        {
            let table = &mut self.tables[self.table_of
                [cell % columns + if cell < self.opening_cells { 0 } else { columns }]];
            table.counts[gem] += 1;
            if let Some((last, last_score)) = self.last.replace((gem, table.scores[gem])) {
                let chance = table.chances[last];
                self.repeats.sum += f64::from(gem == last) - chance;
                self.repeats.variance += chance * (1.0 - chance);
                self.products.sum += last_score * table.scores[gem];
                self.products.variance += last_score * last_score;
            }
        }
    }

    /// Each test that has enough draws: its name, statistic and p-value.
    fn results(&self) -> Vec<(&'static str, f64, f64)> {
        let (chi, freedom) = self
            .tables
            .iter()
            .map(Table::chi_square)
            .fold((0.0, 0.0), |(a, b), (c, d)| (a + c, b + d));
        let frequencies = ChiSquared::new(freedom)
            .ok()
            .map(|distribution| ("chi-square", chi, distribution.sf(chi)));
        // Fewer repeats are more runs.
        let scores = [("runs", -1.0, self.repeats), ("serial correlation", 1.0, self.products)];
        let scores = scores.into_iter().filter(|(.., drift)| drift.variance >= LEAST_VARIANCE).map(
            |(name, sign, drift)| {
                let score = sign * drift.sum / drift.variance.sqrt();
                (name, score, erfc(score.abs() / std::f64::consts::SQRT_2))
            },
        );
        frequencies.into_iter().chain(scores).collect()
    }
}

pub(super) fn test(levels: &[(&Observed, Design)], false_alarm: f64) -> Vec<GemTest> {
    let results: Vec<_> = levels
        .iter()
        .flat_map(|level| level.0.gems.results().into_iter().map(move |result| (level, result)))
        .collect();
    let threshold = false_alarm / results.len() as f64;
    let tests =
        results.into_iter().map(|((observed, design), (test, statistic, p_value))| GemTest {
            subject: design.subject.clone(),
            test,
            draws: observed.gems.tables.iter().flat_map(|table| &table.counts).sum(),
            statistic,
            p_value,
            threshold,
            passed: p_value >= threshold,
        });
    tests.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::game::board::Gem;
    use crate::game::fair::Nonce;
    use crate::math::run::Seeds;
    use crate::testing::frozen;

    /// The p-values for some rounds of a game with weights by column, after `tamper` has had each.
    fn p_values(seed: &str, tamper: impl Fn(&mut Vec<Gem>)) -> Vec<f64> {
        let rules = frozen("reels");
        let resolver = Seeds::named(seed).resolver(&rules, &rules.levels()[0]);
        let mut counts = GemCounts::new(resolver.level);
        for nonce in Nonce::FIRST.run_of(400).unwrap() {
            let mut gems = resolver.round(nonce).matrix.gems().to_vec();
            tamper(&mut gems);
            counts.add(&Matrix::new(6, gems));
        }
        counts.results().into_iter().map(|(.., p_value)| p_value).collect()
    }

    #[test]
    fn honest_draws_give_even_p_values() {
        let runs: Vec<_> = (0..200).map(|seed| p_values(&seed.to_string(), |_| {})).collect();
        for test in 0..3 {
            let below = |bound| runs.iter().filter(|run| run[test] < bound).count();
            assert!(
                (80..=120).contains(&below(0.5)) && (3..=19).contains(&below(0.05)),
                "test {test}"
            );
        }
    }

    #[test]
    fn each_kind_of_tampering_is_seen() {
        assert!(p_values("a", |gems| gems[2] = Gem::from_index(0))[0] < 1e-6);
        let copied =
            p_values("a", |gems| (2..30).step_by(6).for_each(|cell| gems[cell + 1] = gems[cell]));
        assert!(copied[1] < 1e-6 && copied[2] < 1e-6);
    }
}
