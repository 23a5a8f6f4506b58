//! Holds one logged round to the reference resolver, and names the first difference.

use super::{Failure, Place};
use crate::game::board::Gem;
use crate::game::fair::{ClientSeed, ServerSeed};
use crate::game::round::cascade::{self, RanOut};
use crate::game::round::playback::steps_within;
use crate::game::round::swap::SwapRound;
use crate::game::round::{Resolver, Round, misplaced_in_opening};
use crate::game::rules::{Level, Rules};
use crate::game::session::draw_prize;
use crate::proof::log::{Header, Record};

pub(super) struct RoundChecker<'a> {
    rules: &'a Rules,
    seeds: Option<(&'a ServerSeed, &'a ClientSeed)>,
    /// One for each level, if the seeds are known.
    resolvers: Vec<Resolver<'a>>,
}

impl<'a> RoundChecker<'a> {
    pub fn new(header: &'a Header, server_seed: Option<&'a ServerSeed>) -> Self {
        let rules = &*header.rules;
        let seeds = server_seed.zip(header.client_seed.as_ref());
        let resolvers = rules.levels().iter().filter_map(|level| {
            let (server_seed, client_seed) = seeds?;
            Some(Resolver::of_level(rules, level, server_seed, client_seed))
        });
        Self { rules, seeds, resolvers: resolvers.collect() }
    }

    pub fn check(&self, record: &Record) -> Result<(Round, Option<usize>), Failure> {
        let (logged, prize) = record.unpack(self.rules)?;
        let level = &self.rules.levels()[usize::from(logged.level) - 1];
        let (due, is_over) = match self.resolvers.get(usize::from(logged.level) - 1) {
            Some(resolver) if level.moves().is_none() => (resolver.round(logged.nonce), true),
            Some(resolver) => {
                so_far(resolver.after(logged.nonce, &logged.swaps().collect::<Vec<_>>()), &logged)
            }
            None => self.resolve_its_own_matrix(level, &logged)?,
        };
        if due != logged {
            let known_steps = if self.seeds.is_some() {
                usize::MAX
            } else {
                steps_within(level, &due, logged.matrix.height())
            };
            return Err(first_difference(level, &due, &logged, known_steps));
        }
        if !is_over {
            return Err(Place::round(logged.nonce).fails("it stops while a move is left and legal"));
        }
        if let (Some(prize), Some(bonus), Some((server, client))) =
            (prize, self.rules.bonus(), self.seeds)
        {
            let drawn = draw_prize(bonus, server, client, logged.nonce);
            if drawn != prize {
                let cause = format!(
                    "the log has bonus prize {}, and the seeds give {}",
                    prize + 1,
                    drawn + 1
                );
                return Err(Place::round(logged.nonce).fails(cause));
            }
        }
        Ok((logged, prize))
    }

    /// Without the seed, a round must still follow from its matrix, and hold only gems that can be drawn.
    fn resolve_its_own_matrix(
        &self,
        level: &Level,
        logged: &Round,
    ) -> Result<(Round, bool), Failure> {
        let columns = level.columns();
        let weight =
            |cell, gem: &Gem| level.weights(cell % columns, cell / columns).each()[gem.index()];
        let mut gems = logged.matrix.gems().iter().enumerate();
        if let Some((cell, gem)) = gems.find(|&(cell, gem)| weight(cell, gem) == 0) {
            let place = Place { cell: Some(cell), ..Place::round(logged.nonce) };
            return Err(place.fails(format!("gem {gem} has no weight there, and cannot be drawn")));
        }
        if let Some(cell) = misplaced_in_opening(level, &logged.matrix) {
            let place = Place { cell: Some(cell), ..Place::round(logged.nonce) };
            return Err(place.fails(
                "this gem is a wild or a drill or completes a run, and would have been drawn again",
            ));
        }
        // Stand-ins for missing rows make the heights differ. Steps that rest on them are never compared.
        let deal = |column, row| logged.matrix.get(column, row).or(Some(Gem::from_index(0)));
        let resolved = match level.moves() {
            None => {
                cascade::resolve(self.rules, level, logged.nonce, deal).map(|round| (round, true))
            }
            Some(_) => SwapRound::open(self.rules, level, deal)
                .and_then(|mut round| round.follow(logged.swaps()).map(|()| so_far(round, logged))),
        };
        resolved
            .map_err(|RanOut { .. }| Place::round(logged.nonce).fails("its matrix is too short"))
    }
}

/// What the logged moves gave, and whether the round is then over.
fn so_far(
    round: SwapRound<'_, impl FnMut(usize, usize) -> Option<Gem>>,
    logged: &Round,
) -> (Round, bool) {
    let is_over = round.legal().is_empty();
    (round.into_round(logged.nonce), is_over)
}

fn first_difference(level: &Level, due: &Round, logged: &Round, known_steps: usize) -> Failure {
    let nonce = logged.nonce;
    let mut gems = due.matrix.gems().iter().zip(logged.matrix.gems()).enumerate();
    if let Some((cell, (due, logged))) = gems.find(|(_, (due, logged))| due != logged) {
        let (column, row) = (cell % level.columns(), cell / level.columns());
        return Place { cell: Some(cell), ..Place::round(nonce) }.fails(format!(
            "in row {row}, column {column} of the big matrix the log has gem {logged}, and the seeds give gem {due}"
        ));
    }
    for index in 0..due.steps.len().max(logged.steps.len()).min(known_steps) {
        let [due, logged] = [due, logged].map(|round| round.steps.get(index));
        if due == logged {
            continue;
        }
        if let (None, Some(swap)) = (due, logged.and_then(|step| step.swap)) {
            return Place::step(nonce, index, None)
                .fails(format!("swapping {swap} is not a legal move"));
        }
        let [due, logged] =
            [due, logged].map(|step| step.map(|step| step.cleared()).unwrap_or_default());
        let kept = due.iter().find(|&cell| !logged.contains(cell));
        let taken = logged.iter().find(|&cell| !due.contains(cell));
        let (cell, cause) = match (kept, taken) {
            (Some(kept), taken) if taken.is_none_or(|taken| kept < taken) => {
                (Some(kept), "the rules clear this cell, and the log does not")
            }
            (_, Some(taken)) => (Some(taken), "the log clears this cell, and the rules do not"),
            _ => {
                (None, "the log clears the right cells, as other gems or groups than the rules do")
            }
        };
        return Place::step(nonce, index, cell).fails(cause);
    }
    Place::round(nonce).fails(format!(
        "the log's matrix has {} rows, and the cascade draws {}",
        logged.matrix.height(),
        due.matrix.height()
    ))
}
