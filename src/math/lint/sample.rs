//! Warnings that come from playing a sample. Its size follows from the work that it takes, so that it
//! is quick and repeatable.

use crate::game::fair::Nonce;
use crate::game::round::{Ending, Round, play};
use crate::game::rules::{Level, Rules};
use crate::game::score::Scorer;
use crate::game::spin::SeededDealer;
use crate::math::estimate::{Estimate, cost};
use crate::math::run::{RunControl, Seeds, run};

const MOST_ROUNDS: u64 = 2000;
const MOST_CELL_STEPS: usize = 400_000;

/// The first rounds that `play` gives, for as long as the work allows.
fn sample(level: &Level, play: impl FnMut(Nonce) -> Option<Round>) -> Vec<Round> {
    let mut work = 0;
    let within_budget = |round: &Round| {
        let had_room = work <= MOST_CELL_STEPS;
        let steps: usize = round.spins().map(|spin| spin.steps.len() + 1).sum();
        work += (steps + 10 * round.swaps().count()) * level.grid().cell_count();
        had_room
    };
    (0..MOST_ROUNDS).flat_map(Nonce::new).filter_map(play).take_while(within_budget).collect()
}

/// How many of the rounds are `such`, if that is over one in a hundred.
fn common(rounds: &[Round], such: impl Fn(&Round) -> bool) -> Option<usize> {
    Some(rounds.iter().filter(|round| such(round)).count())
        .filter(|count| 100 * count > rounds.len())
}

fn unsettled_warning(rules: &Rules, rounds: &[Round]) -> Option<String> {
    // A cap of one step has a warning of its own.
    let rounds = Some(rounds).filter(|_| rules.max_steps() > 1)?;
    let stopped = common(rounds, |round| round.ended == Ending::MaxSteps)?;
    Some(format!(
        "the cascade hardly ever settles by itself: `max_steps` stopped {stopped} of {} sample rounds; \
         add kinds of gem, or raise `min_group` or `max_steps`",
        rounds.len()
    ))
}

pub(super) fn level_warning(rules: &Rules, level: &Level) -> Option<String> {
    let seeds = Seeds::named("check");
    let resolver = seeds.resolver(rules, level);
    let rounds = sample(level, |nonce| Some(resolver.round(nonce)));
    if let Some(warning) = unsettled_warning(rules, &rounds) {
        return Some(warning);
    }
    if let Some(lost) = common(&rounds, |round| {
        round.ended == Ending::NoLegalMove && round.paid_spin.steps.is_empty()
    }) {
        return Some(format!(
            "{lost} of {} sample rounds open with no legal move, and so lose at once; \
             use a larger board or fewer kinds of gem",
            rounds.len()
        ));
    }

    let kernel_rounds = rounds.len() as u64 * if level.moves().is_some() { 2 } else { 25 };
    let tally = run(&[seeds.job(rules, level, kernel_rounds)], &RunControl::default()).pop()?;
    let rtp = Estimate::rtp(&tally).per(cost(level));
    if tally.hits() == 0 {
        Some(format!(
            "none of {} sample rounds paid; lower `min_group`, or check the weights and pays",
            tally.rounds
        ))
    } else {
        (rtp.ci95()[0] >= 1.0).then(|| {
            format!(
                "it returns about {:.0}% of its cost in a sample; `gemfall simulate` gives the figure",
                100.0 * rtp.value
            )
        })
    }
}

/// Plays single spins of the feature. Apart from a meter, what it keeps changes pays and never boards, so
/// each spin wins further spins at much the same odds.
pub(super) fn feature_warning(rules: &Rules, feature: &Level) -> Option<String> {
    let seeds = Seeds::named("check");
    let key = seeds.resolver(rules, feature).key;
    let spins = sample(feature, |nonce| {
        let mut scorer = Scorer::new(rules, feature);
        play::spin(&mut scorer, &mut SeededDealer::new(&key, nonce, drop)).ok()?;
        Some(scorer.into_round(nonce))
    });
    let won: usize = spins.iter().map(|spin| spin.paid_spin.spins_won as usize).sum();
    if won < spins.len() {
        return unsettled_warning(rules, &spins);
    }
    Some(format!(
        "it retriggers without end: {} sample spins won {won} more, so many rounds run on to a cap; \
         make the scatter rarer here, or let it win fewer `spins`",
        spins.len()
    ))
}
