//! A round is its paid spin, plus the chance of a trigger times what the feature pays. The feature can
//! so be played alone, as often as its variance calls for, and once for all the levels that lead to it.

use std::collections::BTreeMap;

use super::estimate::Estimate;
use super::run::{Job, RunControl, Seeds, run};
use super::tally::Tally;
use crate::game::rules::form::GemForm;
use crate::game::rules::{Level, Role, Rules};

/// A feature's number, and the free spins that it starts with.
pub(crate) type Start = (u8, u32);

/// What some features paid, in hundredths of the stake.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Wins {
    pub count: u64,
    pay: u128,
    pay_squared: u128,
    pub capped: u64,
    /// How many of them were played alone, which is the nonce of the next.
    alone: u64,
}

/// The features of one game that have been played so far.
#[derive(Default)]
pub(crate) struct FeatureWins(BTreeMap<Start, Wins>);

/// The share of the tally's rounds that starts the level's feature in each way. `None` unless a count of
/// scatters alone says how a round starts it.
pub(crate) fn starts(rules: &Rules, level: &Level, tally: &Tally) -> Option<Vec<(Start, f64)>> {
    let (feature, scatter) = (rules.feature_of(level)?, level.counted_scatter()?);
    let mut rounds = BTreeMap::new();
    for (count, share) in tally.scatters.iter().enumerate() {
        let spins = level.kind(scatter).award(count).1;
        if spins > 0 && share.count > 0 {
            *rounds.entry((feature.number(), spins)).or_insert(0) += share.count;
        }
    }
    let is_all = level.paying_gems().all(|(_, kind)| kind.spins().is_empty())
        && rounds.values().sum::<u64>() == tally.feature.as_ref()?.triggers;
    let shares = rounds.iter().map(|(&start, &count)| (start, count as f64 / tally.rounds as f64));
    (is_all && !rounds.is_empty()).then(|| shares.collect())
}

/// A game of one level, whose paid spin wins nothing but these free spins.
pub(crate) fn feature_alone(rules: &Rules, (feature, spins): Start) -> Rules {
    let mut form = rules.form();
    let mut feature =
        form.features.take().unwrap_or_default().swap_remove(usize::from(feature) - 1);
    feature.name = Some("free".into());
    let level =
        serde_json::json!({"columns": 2, "rows": 2, "min_group": 4, "feature": "free", "gems": []});
    form.levels = vec![serde_json::from_value(level).expect("these are a level's keys")];
    let gem = |name: &str, role, weight| GemForm {
        name: name.into(),
        role: Some(role),
        weights: Some(vec![weight; 2]),
        ..GemForm::default()
    };
    form.levels[0].gems = vec![
        gem("blocker", Role::Blocker, 1),
        GemForm { spins: Some(vec![spins.into()]), ..gem("scatter", Role::Scatter, 0) },
    ];
    (form.features, form.bonus) = (Some(vec![feature]), None);
    Rules::from_form(&form).expect("a valid feature is valid behind any level")
}

/// The game with its features cut to one spin, whose paid spins are those of the whole game.
pub(crate) fn paid_spins_alone(rules: &Rules) -> Rules {
    rules.changed(|form| form.max_spins = Some(1))
}

impl Wins {
    fn add(&mut self, tally: &Tally) {
        let Some(feature) = &tally.feature else { return };
        self.count += feature.triggers;
        self.pay += feature.pay;
        self.pay_squared += feature.pay_squared;
    }

    /// In stakes.
    pub fn mean(&self) -> Estimate {
        Estimate::of_pays(self.count, self.pay, self.pay_squared)
    }

    /// The share of those played alone that reached the cap.
    pub fn capped_share(&self) -> f64 {
        self.capped as f64 / self.alone.max(1) as f64
    }
}

impl FeatureWins {
    /// Takes the features of a level's plain rounds, if all of them start alike.
    pub fn add_rounds(&mut self, rules: &Rules, level: &Level, tally: &Tally) {
        if let Some(&[(start, _)]) = starts(rules, level, tally).as_deref() {
            self.0.entry(start).or_default().add(tally);
        }
    }

    /// Plays the feature alone until there are at least `count`.
    pub fn at_least(
        &mut self,
        count: u64,
        rules: &Rules,
        start: Start,
        seeds: &Seeds,
        control: &RunControl,
    ) -> Wins {
        let wins = self.0.entry(start).or_default();
        if wins.count < count {
            let (alone, nonces) =
                (feature_alone(rules, start), wins.alone..wins.alone + count - wins.count);
            let seeds = seeds.apart(&format!("feature {start:?}"));
            let tally = run(&[Job { nonces, ..seeds.job(&alone, &alone.levels()[0], 0) }], control)
                .remove(0);
            wins.add(&tally);
            (wins.alone, wins.capped) =
                (wins.alone + tally.rounds, wins.capped + tally.ended_by_max_win);
        }
        *wins
    }
}

/// The chance that a round reaches the cap in its free spins, from about `features` of them. `tally` is
/// of plain rounds. It is slightly low, since it leaves out what the paid spin won.
pub(crate) fn cap_chance(
    rules: &Rules,
    level: &Level,
    tally: &Tally,
    wins: &mut FeatureWins,
    features: u64,
    seeds: &Seeds,
    control: &RunControl,
) -> Option<Estimate> {
    let starts = starts(rules, level, tally)?;
    let triggers: f64 = starts.iter().map(|(_, share)| share).sum();
    let (mut value, mut variance) = (0.0, 0.0);
    for (start, share) in starts {
        let count = ((features as f64 * share / triggers) as u64).max(features / 100).max(1);
        let wins = wins.at_least(count, rules, start, seeds, control);
        value += share * wins.capped_share();
        variance += share * share * wins.capped_share() / wins.alone.max(1) as f64;
    }
    let of_triggers = value * value * (1.0 - triggers) / (triggers * tally.rounds as f64);
    Some(Estimate { value, standard_error: (variance + of_triggers).sqrt() })
}

/// A bound on the share of the cap that a paid spin which triggers has won, on average.
pub(crate) fn head_start(rules: &Rules, tally: &Tally) -> f64 {
    let triggers = tally.feature.as_ref().map_or(0, |feature| feature.triggers);
    pay_before_feature(tally, triggers as f64 / tally.rounds as f64) / rules.max_pay().0 as f64
}

/// A bound on what a paid spin that triggers pays on average, in hundredths of the stake, by Cauchy and
/// Schwarz. A feature that is played alone has that much more room under the cap.
pub(crate) fn pay_before_feature(tally: &Tally, triggers: f64) -> f64 {
    let of_feature = tally.feature.as_ref().map_or(0, |feature| feature.pay_squared);
    ((tally.moments.pay_squared - of_feature) as f64 / tally.rounds as f64 / triggers).sqrt()
}
