//! Every figure's slope in every weight from one run, by likelihood ratios.
//!
//! A round's *score* for a weight is how much more often it drew that option than expected. The slope of
//! any mean in the logarithm of the weight is its covariance with the score. The paid spin and the feature
//! are played apart, so that neither's noise enters the other's slopes.

use rayon::prelude::*;

use super::measurement::Measurement;
use super::target::{
    BUY_RTP, CAP, FIRST_SHARE, HIT_RATE, PerFigure, RTP, SD, TRIGGER_RATE, Target,
};
use super::weights::Dial;
use crate::authoring::edit::{Section, WeightTable};
use crate::game::fair::Nonce;
use crate::game::outcome::{Round, Spin, Topic};
use crate::game::rules::{GemSource, Level, Rules};
use crate::math::estimate::{STAKE, cost};
use crate::math::feature_alone::{feature_alone, paid_spins_alone};
use crate::math::run::{RunControl, Seeds, WORK_A_SECOND};
use crate::math::tally::Tally;

/// The reference resolver plays these rounds, since only it shows their draws.
const MOST_ROUNDS: u64 = 500_000;
const CHUNK_ROUNDS: u64 = 2_000;

/// What a round of this pay adds to each figure's sum. Too few rounds reach the cap, so a high power of
/// the pay stands in for it.
fn terms(target: Target, rules: &Rules, pay: f64) -> PerFigure {
    let (mut terms, stakes) = (PerFigure::default(), pay / STAKE);
    (terms[RTP], terms[HIT_RATE], terms[SD]) = (stakes, f64::from(pay > 0.0), stakes * stakes);
    terms[CAP] = (pay / rules.max_pay().0 as f64).powi(3);
    for (band, term) in target.shares.iter().flatten().zip(&mut terms[FIRST_SHARE..]) {
        *term = if band.holds(stakes) { stakes } else { 0.0 };
    }
    terms
}

/// The dials of one level or feature.
struct Scorer<'a> {
    level: &'a Level,
    /// Each with its index among all the dials.
    dials: Vec<(usize, Dial)>,
}

impl<'a> Scorer<'a> {
    fn new(rules: &'a Rules, section: Section, all: &[Dial]) -> Self {
        Self {
            level: rules.section(section),
            dials: all
                .iter()
                .copied()
                .enumerate()
                .filter(|(_, dial)| dial.section == section)
                .collect(),
        }
    }

    fn add(&self, spin: &Spin, scores: &mut [f64]) {
        let (level, mut counts) = (self.level, [0_u32; 64]);
        spin.matrix.gems().iter().for_each(|gem| counts[gem.index()] += 1);
        if let GemSource::Weights(weights) = level.source() {
            for column in 0..level.columns() {
                let height = spin.height(level, column);
                for (table, draws) in [
                    (&weights.opening[column], height),
                    (&weights.refill[column], spin.matrix.height() - height),
                ] {
                    let share = draws as f64 / f64::from(table.total());
                    let gems = self.dials.iter().filter(|(_, dial)| dial.table.is_none());
                    gems.for_each(|&(at, dial)| {
                        scores[at] -= share * f64::from(table.each()[dial.option])
                    });
                }
            }
        }
        self.dials
            .iter()
            .filter(|(_, dial)| dial.table.is_none())
            .for_each(|&(at, dial)| scores[at] += f64::from(counts[dial.option]));

        let mut drew = |table: WeightTable, option: usize| {
            let Some(weights) = level.weights_of(table) else { return };
            for &(at, dial) in self.dials.iter().filter(|(_, dial)| dial.table == Some(table)) {
                scores[at] += f64::from(dial.option == option) - weights.chance(dial.option);
            }
        };
        spin.stops.iter().for_each(|stops| drew(WeightTable::ReelSets, stops.set));
        for ((gem, values), drawn) in level
            .multiplier_gem()
            .into_iter()
            .flat_map(|it| spin.multiplier_gems.iter().map(move |drawn| (it, drawn)))
        {
            drew(
                WeightTable::Values(gem),
                values.factors.iter().position(|&factor| factor == drawn.factor).unwrap_or(0),
            );
        }
        for choice in &spin.choices {
            let table = match choice.topic {
                Topic::Height(column) => WeightTable::Height(column.into()),
                Topic::Chance(effect) => WeightTable::Chance(effect.into()),
                Topic::Count(effect) => WeightTable::Count(effect.into()),
                Topic::Becomes(effect) => WeightTable::Becomes(effect.into()),
                Topic::SideStop(_) | Topic::Pick(_) => continue,
            };
            drew(table, choice.option.into());
        }
    }
}

/// The means of some rounds' terms, and for each dial their slopes.
struct Sloped {
    means: PerFigure,
    slopes: Vec<PerFigure>,
}

/// `observe` adds a round's scores to the slice, and gives its terms.
fn sloped(
    rules: &Rules,
    level: &Level,
    wanted_rounds: u64,
    dials: usize,
    seeds: &Seeds,
    control: &RunControl,
    observe: impl Fn(&Round, &mut [f64]) -> PerFigure + Sync,
) -> Sloped {
    let rounds = (seeds.affordable_rounds(rules, level, WORK_A_SECOND) / 16)
        .min(wanted_rounds.max(15 * CHUNK_ROUNDS))
        .clamp(CHUNK_ROUNDS, MOST_ROUNDS);
    let resolver = seeds.resolver(rules, level);
    // For each dial: the sum of its scores, and those of their products with the terms and of the squares of those.
    let empty =
        || (PerFigure::default(), vec![(0.0, PerFigure::default(), PerFigure::default()); dials]);
    let chunk = |chunk: u64| {
        let ((mut totals, mut sums), mut scores) = (empty(), vec![0.0; dials]);
        let nonces = (chunk * CHUNK_ROUNDS..(chunk + 1) * CHUNK_ROUNDS)
            .filter_map(|nonce| Nonce::new(nonce).ok());
        for nonce in nonces.take_while(|_| !control.is_stopped()) {
            scores.fill(0.0);
            let terms = observe(&resolver.round(nonce), &mut scores);
            sums.iter_mut().zip(&scores).for_each(|((sum, ..), score)| *sum += score);
            for (figure, term) in terms.into_iter().enumerate().filter(|&(_, term)| term != 0.0) {
                totals[figure] += term;
                for ((_, products, squares), score) in sums.iter_mut().zip(&scores) {
                    products[figure] += term * score;
                    squares[figure] += (term * score).powi(2);
                }
            }
        }
        (totals, sums)
    };
    // Floats are added in the chunks' order, so that threads do not change the result.
    let chunks: Vec<_> = (0..rounds / CHUNK_ROUNDS).into_par_iter().map(chunk).collect();
    let count = (chunks.len() as u64 * CHUNK_ROUNDS) as f64;
    let mean = |of: &dyn Fn(usize) -> f64| (0..chunks.len()).map(of).sum::<f64>() / count;
    let means: PerFigure = std::array::from_fn(|figure| mean(&|at| chunks[at].0[figure]));
    let slope = |dial: usize, figure: usize| {
        let slope = mean(&|at| chunks[at].1[dial].1[figure])
            - means[figure] * mean(&|at| chunks[at].1[dial].0);
        // A step along a slope that is mostly noise would only spoil the other figures.
        let noise = mean(&|at| chunks[at].1[dial].2[figure]) / count;
        if figure == CAP || figure >= FIRST_SHARE {
            slope * (1.0 - noise / (slope * slope + noise).max(f64::MIN_POSITIVE))
        } else {
            slope
        }
    };
    Sloped {
        means,
        slopes: (0..dials).map(|dial| std::array::from_fn(|figure| slope(dial, figure))).collect(),
    }
}

/// The slopes of a level's sums, per round and in stakes. `tally` is of its plain rounds.
fn of_level(
    rules: &Rules,
    level: &Level,
    tally: &Tally,
    dials: &[Dial],
    target: Target,
    seeds: &Seeds,
    control: &RunControl,
) -> Sloped {
    let (mut of_trigger, mut sections) = (PerFigure::default(), rules.sections_of(level));
    let feature = tally.feature.as_ref().filter(|feature| feature.triggers > 0);
    if let Some(feature) = feature {
        for bin in feature.pays.iter_recorded() {
            let terms = terms(
                target,
                rules,
                feature.pays.median_equivalent(bin.value_iterated_to()) as f64,
            );
            (0..terms.len()).for_each(|figure| {
                of_trigger[figure] +=
                    terms[figure] * bin.count_at_value() as f64 / feature.triggers as f64
            });
        }
    }
    of_trigger[TRIGGER_RATE] = 1.0;
    let (alone, scorer) = (
        paid_spins_alone(rules),
        Scorer::new(rules, sections.next().expect("a level has a section"), dials),
    );
    let mut all = sloped(
        &alone,
        &alone.levels()[usize::from(level.number()) - 1],
        // The tally is as long as the game's variance calls for, and each dial adds noise to a step.
        tally.rounds * scorer.dials.len() as u64 / 12,
        dials.len(),
        seeds,
        control,
        |round, scores| {
            scorer.add(&round.paid_spin, scores);
            let mut terms = terms(target, rules, round.paid_spin.pay.0 as f64);
            if round.paid_spin.spins_won > 0 {
                (0..terms.len()).for_each(|figure| terms[figure] += of_trigger[figure]);
                terms[HIT_RATE] = terms[HIT_RATE].min(1.0);
            }
            terms
        },
    );
    let Some((section, feature)) = sections
        .next()
        .zip(feature)
        .filter(|(section, _)| dials.iter().any(|dial| dial.section == *section))
    else {
        return all;
    };

    // Features that start with the commonest number of spins stand for all.
    let awards =
        level.gems().flat_map(|(_, kind)| kind.spins()).copied().filter(|&spins| spins > 0);
    let (scorer, triggers) =
        (Scorer::new(rules, section, dials), feature.triggers as f64 / tally.rounds as f64);
    let alone = feature_alone(rules, (scorer.level.number(), awards.min().unwrap_or(1)));
    let free = sloped(
        &alone,
        &alone.levels()[0],
        feature.triggers * scorer.dials.len() as u64 / if level.is_buy() { 12 } else { 1 },
        dials.len(),
        &seeds.apart("feature"),
        control,
        |round, scores| {
            round.free_spins.iter().for_each(|spin| scorer.add(spin, scores));
            terms(target, rules, round.pay.0 as f64)
        },
    );
    for (all, slopes) in all.slopes.iter_mut().zip(&free.slopes) {
        let relative = |figure: usize| {
            if free.means[figure] > 0.0 { slopes[figure] / free.means[figure] } else { 0.0 }
        };
        (0..all.len())
            .for_each(|figure| all[figure] += triggers * of_trigger[figure] * relative(figure));
        all[BUY_RTP] = relative(RTP);
    }
    all
}

/// For each dial, the slopes of the figures' logarithms. `None` where the rounds do not show them: with
/// moves, whose draws are not independent, and where much of the RTP lies in prizes that they miss.
pub(super) fn by_likelihood(
    rules: &Rules,
    dials: &[Dial],
    measurement: &Measurement,
    target: Target,
    seeds: &Seeds,
    control: &RunControl,
) -> Option<Vec<PerFigure>> {
    let (mut means, mut slopes) = (PerFigure::default(), vec![PerFigure::default(); dials.len()]);
    for (share, sample) in &measurement.samples {
        let level =
            Some(&sample.level).filter(|level| level.moves().is_none() && !sample.is_computed())?;
        let sloped = of_level(rules, level, &sample.tally, dials, target, seeds, control);
        if !(0.7..1.4).contains(&(sloped.means[RTP] / cost(level) / sample.rtp.rtp)) {
            return None;
        }
        for (sums, terms) in [&mut means]
            .into_iter()
            .chain(&mut slopes)
            .zip([&sloped.means].into_iter().chain(&sloped.slopes))
        {
            (0..sums.len()).for_each(|figure| sums[figure] += share * terms[figure]);
        }
    }
    let relative = |slopes: &PerFigure, figure: usize| {
        if means[figure] > 0.0 { slopes[figure] / means[figure] } else { 0.0 }
    };
    let of_figure = |slopes: &PerFigure, figure| match figure {
        RTP => relative(slopes, RTP) * (1.0 - measurement.bonus_rtp / measurement.figures[RTP]),
        SD => {
            (slopes[SD] / 2.0 - means[RTP] * slopes[RTP])
                / (means[SD] - means[RTP].powi(2)).max(1e-12)
        }
        BUY_RTP => slopes[BUY_RTP],
        FIRST_SHARE.. => relative(slopes, figure) - relative(slopes, RTP),
        _ => relative(slopes, figure),
    };
    Some(
        slopes
            .iter()
            .map(|slopes| std::array::from_fn(|figure| of_figure(slopes, figure)))
            .collect(),
    )
}
