//! The odds of every prize of the paid spin, cascades included, and of the round's cap and feature.

use serde::Serialize;

use super::prize_counts::PrizeSums;
use super::prize_sampler::{Effort, PrizeSampler};
use super::sums::{Sums, WIDEST_USEFUL, is_useful};
use super::tree::groups_are_all_that_pays;
use crate::game::board::Gem;
use crate::game::rules::{Level, Pay, Rules, RulesHash};
use crate::math::estimate::{Estimate, Z95, wilson_interval};
use crate::math::exact::IndependentBoard;
use crate::math::feature_alone::{FeatureWins, cap_chance, head_start, paid_spins_alone};
use crate::math::kernel::Engine;
use crate::math::run::{Job, RunControl, Seeds, run};
use crate::math::tally::Tally;

/// A prize with a lower frequency than this is taken never to come twice in a round, if that is not known.
const SELDOM_REPEATED: f64 = 0.005;
/// A plain run that has met no cap in this many rounds stops, and gives a bound.
const ROUNDS_FOR_A_BOUND: u64 = 30_000_000;
/// Enough to know how often the feature comes.
const ROUNDS_BEFORE_FEATURES: u64 = 3_000_000;

#[derive(Debug, Clone, Serialize)]
pub(crate) struct LevelOdds {
    pub name: String,
    pub rules_hash: RulesHash,
    pub level: u8,
    /// The rounds behind the estimates, tilted and plain.
    pub rounds: u64,
    pub prizes: Vec<PrizeOdds>,
    /// Of a whole round, free spins included.
    pub reaching_max_win: Odds,
    /// Present if those odds are of free spins alone: the paid spins that were played, none of which reached the cap.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paid_spins_below_max_win: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub triggering_feature: Option<Odds>,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct PrizeOdds {
    pub gem: Gem,
    pub size: usize,
    /// Whether the prize covers all larger sizes too.
    pub and_larger: bool,
    pub pay: Pay,
    #[serde(flatten)]
    pub odds: Odds,
    /// The exact frequency on the first drop, or 0 where that is not known.
    #[serde(skip)]
    first_drop: f64,
    #[serde(skip)]
    clustering: Option<Clustering>,
}

/// How a prize's groups come together in rounds, which a tally's counts do not show.
#[derive(Debug, Clone, Copy)]
struct Clustering {
    /// The mean square of a round's count over its mean. It is 1 if no round has two.
    square_over_mean: f64,
    /// The share of the groups that are not the first of their round.
    repeats: Estimate,
}

/// How often something happens. An estimate is absent where it is too rare to make.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub(crate) struct Odds {
    /// The mean number of times in a round.
    pub frequency: Option<f64>,
    pub frequency_ci95: Option<[f64; 2]>,
    /// The share of rounds in which it happens at all.
    pub probability: Option<f64>,
    pub probability_ci95: Option<[f64; 2]>,
    /// In place of an estimate, the upper end of the 95% interval that plain rounds give.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probability_at_most: Option<f64>,
}

fn relative_margin(value: Option<f64>, interval: Option<[f64; 2]>) -> Option<f64> {
    Some(interval?[1] / value? - 1.0)
}

impl Odds {
    fn never() -> Self {
        Self::at_most_once(0.0, [0.0; 2])
    }

    fn at_most_once(probability: f64, interval: [f64; 2]) -> Self {
        let (value, interval) = (Some(probability), Some(interval));
        Self {
            frequency: value,
            frequency_ci95: interval,
            probability: value,
            probability_ci95: interval,
            probability_at_most: None,
        }
    }

    /// Of something that `count` of some plain rounds had.
    pub fn of_rounds(count: u64, rounds: u64) -> Self {
        let share = count as f64 / rounds as f64;
        let interval = wilson_interval(share, rounds);
        if count as f64 > (Z95 / WIDEST_USEFUL).powi(2) {
            Self::at_most_once(share, interval)
        } else {
            Self { probability_at_most: Some(interval[1]), ..Self::default() }
        }
    }

    /// Takes each estimate that is useful, and narrower than the one held. No frequency is below
    /// `first_drop`, and no probability is above the frequency or 1.
    fn improve(&mut self, frequency: Estimate, probability: Option<Estimate>, first_drop: f64) {
        let is_better = |new: &Estimate, held: Option<f64>| {
            is_useful(*new) && held.is_none_or(|held| new.margin() / new.value < held)
        };
        if is_better(&frequency, self.relative_margin()) {
            let raised = Estimate { value: frequency.value.max(first_drop), ..frequency };
            self.frequency = Some(raised.value);
            self.frequency_ci95 = Some(raised.ci95().map(|end| end.max(first_drop)));
        }
        if let Some(new) = probability.filter(|new| is_better(new, self.probability_margin())) {
            (self.probability, self.probability_ci95) = (Some(new.value), Some(new.ci95()));
        }
        let most = |frequency: Option<f64>| frequency.unwrap_or(1.0).min(1.0);
        let (value, high) = (most(self.frequency), most(self.frequency_ci95.map(|ends| ends[1])));
        self.probability = self.probability.map(|probability| probability.min(value));
        self.probability_ci95 =
            self.probability_ci95.map(|ends| [ends[0].min(value), ends[1].min(high)]);
    }

    /// The half-width of the frequency's interval, as a fraction of the frequency.
    pub fn relative_margin(self) -> Option<f64> {
        relative_margin(self.frequency, self.frequency_ci95)
    }

    /// The same for the probability.
    pub fn probability_margin(self) -> Option<f64> {
        relative_margin(self.probability, self.probability_ci95)
    }
}

impl PrizeOdds {
    /// With `is_all_exact`, the exact first drop is the whole spin.
    fn estimate(&mut self, sums: &PrizeSums, rounds: u64, is_all_exact: bool) {
        let groups = sums.groups.cautious_mean(rounds);
        if !is_useful(groups) {
            return;
        }
        // A repeat that no tree met could have weighed as much as any group.
        let with_unseen_repeats = |sums_of_repeats: Sums| {
            let Estimate { value, standard_error } = sums_of_repeats.mean(rounds);
            Estimate { value, standard_error: standard_error.hypot(sums.groups.allowance(rounds)) }
        };
        let repeats = with_unseen_repeats(sums.repeats);
        let share = repeats.value / groups.value;
        let error = repeats.standard_error.hypot(share * groups.standard_error) / groups.value;
        self.clustering = Some(Clustering {
            square_over_mean: 1.0 + 2.0 * sums.pairs.mean(rounds).value / groups.value,
            repeats: Estimate { value: share, standard_error: error },
        });

        // Later steps that the sampler has hardly reached may hold far more than it saw, however
        // small that is beside the exact first drop.
        let later = sums.sampled.cautious_mean(rounds);
        if is_all_exact || is_useful(later) {
            let [frequency, probability] = [later, with_unseen_repeats(sums.sampled_less_repeats)]
                .map(|later| Estimate { value: self.first_drop + later.value, ..later });
            self.odds.improve(frequency, Some(probability), self.first_drop);
        }
    }

    fn tighten(&mut self, tally: &Tally) {
        let is_this = |&(gem, size, _): &(Gem, usize, _)| {
            gem == self.gem && (size == self.size || (self.and_larger && size > self.size))
        };
        let count: u64 = tally.seen_groups().filter(is_this).map(|(.., share)| share.count).sum();
        let (rounds, mean) = (tally.rounds as f64, count as f64 / tally.rounds as f64);
        let square_over_mean = self.clustering.map_or(1.0, |known| known.square_over_mean);
        let variance = mean * (square_over_mean - mean).max(square_over_mean / 10.0);
        let frequency = Estimate { value: mean, standard_error: (variance / rounds).sqrt() };
        if !is_useful(frequency) {
            return;
        }
        let none = Estimate { value: 0.0, standard_error: 0.0 };
        let repeats = self.clustering.map(|known| known.repeats);
        let repeats = repeats.or((mean < SELDOM_REPEATED).then_some(none));
        let probability = repeats.map(|repeats| Estimate {
            value: mean.max(self.first_drop) * (1.0 - repeats.value),
            standard_error: frequency.standard_error.hypot(mean * repeats.standard_error),
        });
        self.odds.improve(frequency, probability, self.first_drop);
    }
}

impl LevelOdds {
    /// Takes a plain run's count for each event that it pins more tightly.
    pub fn tightened_by(mut self, tally: &Tally) -> Self {
        self.prizes.iter_mut().for_each(|prize| prize.tighten(tally));
        let counted = Odds::of_rounds(tally.ended_by_max_win, tally.rounds);
        // The weights of a tree are heavy-tailed, so its margin is the less sure of the two.
        let keeps_own = self
            .reaching_max_win
            .relative_margin()
            .is_some_and(|own| counted.relative_margin().is_none_or(|counted| own < counted / 2.0));
        if !keeps_own {
            self.reaching_max_win = counted;
        }
        self.triggering_feature =
            tally.feature.as_ref().map(|feature| Odds::of_rounds(feature.triggers, tally.rounds));
        self.rounds += tally.rounds;
        self
    }

    /// Takes the cap's odds from the feature played alone, where that is tighter than the plain rounds of `tally`.
    pub fn with_feature_alone(
        mut self,
        rules: &Rules,
        level: &Level,
        tally: &Tally,
        seeds: &Seeds,
        effort: Effort,
        control: &RunControl,
    ) -> Self {
        let Some(feature) = tally
            .feature
            .as_ref()
            .filter(|feature| feature.triggers * 5 < tally.rounds && feature.triggers > 0)
            .filter(|_| head_start(rules, tally) <= 0.05)
        else {
            return self;
        };
        let rounds_a_feature =
            (feature.spins + feature.steps).div_ceil(feature.triggers).div_ceil(2);
        let (most, mut wins, mut features) =
            (effort.most_rounds / rounds_a_feature, FeatureWins::default(), 0);
        let is_precise =
            |odds: Odds| odds.relative_margin().is_some_and(|margin| margin <= effort.precision);
        let mut through_feature = Estimate { value: 0.0, standard_error: 0.0 };
        while features < most && !is_precise(self.reaching_max_win) && !control.is_stopped() {
            features = (features + features / 2).max(100_000).min(most);
            let Some(chance) = cap_chance(rules, level, tally, &mut wins, features, seeds, control)
            else {
                return self;
            };
            through_feature = chance;
            let is_hopeless =
                chance.value == 0.0 && features * rounds_a_feature >= ROUNDS_FOR_A_BOUND;
            if is_hopeless || chance.margin() < effort.precision * chance.value {
                break;
            }
        }
        if !is_useful(through_feature) {
            return self;
        }
        let (alone, spins) = (paid_spins_alone(rules), effort.most_rounds.min(ROUNDS_FOR_A_BOUND));
        let paid = run(
            &[seeds.job(&alone, &alone.levels()[usize::from(level.number()) - 1], spins)],
            control,
        )
        .remove(0);
        let (capped, spins) = (paid.ended_by_max_win as f64, paid.rounds as f64);
        let chance = Estimate {
            value: through_feature.value + capped / spins,
            standard_error: through_feature.standard_error.hypot(capped.sqrt() / spins),
        };
        if is_useful(chance)
            && self
                .reaching_max_win
                .relative_margin()
                .is_none_or(|plain| chance.margin() < plain * chance.value)
        {
            self.reaching_max_win = Odds::at_most_once(chance.value, chance.ci95());
            self.paid_spins_below_max_win = (capped == 0.0).then_some(paid.rounds);
        }
        self
    }

    /// Plays plain rounds for the odds of the cap and of the feature, and tightens all odds by them.
    pub fn with_plain_run(
        self,
        rules: &Rules,
        level: &Level,
        seeds: &Seeds,
        effort: Effort,
        control: &RunControl,
    ) -> Self {
        let is_precise =
            |odds: Odds| odds.relative_margin().is_some_and(|margin| margin <= effort.precision);
        if is_precise(self.reaching_max_win) {
            return self;
        }
        let job = |nonces| Job { nonces, ..seeds.job(rules, level, 0) };
        let is_tuned = job(0..0).simulator.engine().name() != Engine::REFERENCE.name();
        let slowness = if is_tuned { 1 } else { level.grid().cell_count() as u64 };
        let (most, mut tally) = ((effort.most_rounds / slowness).max(1), Tally::new(rules, level));
        let mut may_use_feature = true;
        loop {
            let more = tally.rounds..(2 * tally.rounds).max(100_000).min(most);
            tally.merge(&run(&[job(more)], control)[0]);
            let capped = tally.ended_by_max_win;
            let is_hopeless = capped == 0 && tally.rounds >= ROUNDS_FOR_A_BOUND / slowness;
            let is_done = is_precise(Odds::of_rounds(capped, tally.rounds)) || is_hopeless;
            if !is_done
                && tally.rounds >= ROUNDS_BEFORE_FEATURES.min(most)
                && std::mem::take(&mut may_use_feature)
            {
                let plain = self.clone().tightened_by(&tally);
                let by_feature =
                    plain.clone().with_feature_alone(rules, level, &tally, seeds, effort, control);
                if by_feature.reaching_max_win.probability != plain.reaching_max_win.probability {
                    return by_feature;
                }
            }
            if is_done || tally.rounds >= most || control.is_stopped() {
                return self.tightened_by(&tally);
            }
        }
    }
}

/// The level must have no moves. The odds of the cap and of a feature need plain rounds as well: see
/// `tightened_by` and `with_plain_run`.
pub(crate) fn level_odds(
    rules: &Rules,
    level: &Level,
    seeds: &Seeds,
    effort: Effort,
    control: &RunControl,
) -> LevelOdds {
    // Wider boards take seconds, and are left to the sampler.
    let is_quick = level.columns().min(level.rows()) <= 7;
    let board = IndependentBoard::new(rules, level).ok().filter(|_| is_quick);
    let first_drop = board.map(|board| board.groups_and_rtp());
    let has_exact_first_drop = first_drop.is_some();
    let (counts, rounds) =
        PrizeSampler { rules, level, seeds, effort, has_exact_first_drop, control }.run();

    let (mut prizes, mut capped) = (Vec::new(), Estimate { value: 0.0, standard_error: 0.0 });
    for ((gem, kind), counts) in level.paying_gems().zip(&counts) {
        for (index, (&pay, sums)) in kind.pays().iter().zip(&counts.prizes).enumerate() {
            let size = kind.least_size() + index;
            let and_larger = index + 1 == kind.pays().len() && size < level.largest_group();
            let first_drop =
                first_drop.as_ref().map_or(0.0, |drop| drop.expected(gem, size, and_larger));
            let odds = if level.can_win_with(gem) { Odds::default() } else { Odds::never() };
            let mut prize =
                PrizeOdds { gem, size, and_larger, pay, odds, first_drop, clustering: None };
            prize.estimate(
                sums,
                counts.rounds,
                has_exact_first_drop && (rules.max_steps() == 1 || !level.cascades()),
            );
            prizes.push(prize);
        }
        let own = counts.capped.mean(counts.rounds);
        capped.value += own.value;
        capped.standard_error = capped.standard_error.hypot(own.standard_error);
    }
    let is_cap_known = groups_are_all_that_pays(level) && is_useful(capped);
    LevelOdds {
        name: rules.name().into(),
        rules_hash: rules.hash(),
        level: level.number(),
        rounds,
        prizes,
        reaching_max_win: if is_cap_known {
            Odds::at_most_once(capped.value.min(1.0), capped.ci95().map(|end| end.min(1.0)))
        } else {
            Odds::default()
        },
        paid_spins_below_max_win: None,
        triggering_feature: None,
    }
}
