//! Holds one logged round to the reference resolver.

use std::borrow::Cow;

use super::difference::first_difference;
use super::{Failure, Place};
use crate::game::board::{Cell, Gem};
use crate::game::fair::{ClientSeed, Link, ServerSeed};
use crate::game::outcome::Topic;
use crate::game::round::swap::SwapRound;
use crate::game::round::{Resolver, Round, Spin, play};
use crate::game::rules::{Factors, GemSource, Level, Rules, Stops};
use crate::game::session::draw_prize;
use crate::game::spin::{Dealer, Odds, RanOut, RecordedDealer, misplaced_in_opening};
use crate::proof::log::{Header, Malformed, Record, pack_round, packed_level, unpack};

pub(super) struct RoundChecker<'a> {
    rules: &'a Rules,
    seeds: Option<(&'a ServerSeed, &'a ClientSeed)>,
    /// One for each level, if the seeds are known. A blind session has a key for each round instead.
    resolvers: Vec<Resolver<'a>>,
}

impl<'a> RoundChecker<'a> {
    pub fn new(header: &'a Header, server_seed: Option<&'a ServerSeed>) -> Self {
        let rules = &*header.rules;
        let seeds = server_seed.zip(header.client_seed.as_ref());
        let resolvers = rules.levels().iter().filter_map(|level| {
            let (server_seed, client_seed) = seeds.filter(|_| !header.blind)?;
            Some(Resolver::of_level(rules, level, server_seed, client_seed))
        });
        Self { rules, seeds, resolvers: resolvers.collect() }
    }

    pub fn check(&self, record: &Record) -> Result<(Round, Option<usize>), Failure> {
        match self.due_round_if_logged(record) {
            Some(round) => Ok((round, None)),
            None => self.unpack_and_compare(record),
        }
    }

    /// Most rounds have no move and no prize, so the seeds alone give their bytes. Comparing those is
    /// faster than unpacking them.
    fn due_round_if_logged(&self, record: &Record) -> Option<Round> {
        let level =
            packed_level(self.rules, &record.packed).filter(|level| level.moves().is_none())?;
        let due = self.resolver(level, record)?.round(record.nonce);
        (pack_round(self.rules, &due, None).ok()? == record.packed).then_some(due)
    }

    fn resolver(&self, level: &'a Level, record: &Record) -> Option<Cow<'_, Resolver<'a>>> {
        let Some(link) = record.link.map(Link::as_client_seed) else {
            return self.resolvers.get(usize::from(level.number()) - 1).map(Cow::Borrowed);
        };
        Some(Cow::Owned(Resolver::of_level(self.rules, level, self.seeds?.0, &link)))
    }

    fn unpack_and_compare(&self, record: &Record) -> Result<(Round, Option<usize>), Failure> {
        let place = Place::round(record.nonce);
        let (logged, prize) = unpack(self.rules, record.nonce, &record.packed).map_err(
            |Malformed { spin, cause }| {
                let subject = if spin.is_some() { "the round" } else { "it" };
                Place { spin, ..place }.fails(format!("{subject} {cause}"))
            },
        )?;
        let level = &self.rules.levels()[usize::from(logged.level) - 1];
        let (due, is_over) = match self.resolver(level, record) {
            Some(resolver) if level.moves().is_none() => (resolver.round(logged.nonce), true),
            Some(resolver) => {
                so_far(resolver.after(logged.nonce, &logged.swaps().collect::<Vec<_>>()), &logged)
            }
            None => self.resolve_its_own_draws(level, &logged)?,
        };
        if due != logged {
            return Err(first_difference(self.rules, level, &due, &logged, self.seeds.is_some()));
        }
        if !is_over {
            return Err(place.fails("it stops while a move is left and legal"));
        }
        if let (Some(prize), Some(bonus), Some((server, client))) =
            (prize, self.rules.bonus(), self.seeds)
        {
            let link = record.link.map(Link::as_client_seed);
            let drawn = draw_prize(bonus, server, link.as_ref().unwrap_or(client), logged.nonce);
            if drawn != prize {
                let (logged, drawn) = (prize + 1, drawn + 1);
                return Err(place.fails(format!(
                    "the log has bonus prize {logged}, and the seeds give {drawn}"
                )));
            }
        }
        Ok((logged, prize))
    }

    /// Without the seed, a round must still hold only what can be drawn, and follow from that.
    fn resolve_its_own_draws(
        &self,
        level: &Level,
        logged: &Round,
    ) -> Result<(Round, bool), Failure> {
        for (index, spin) in logged.spins().enumerate() {
            let place = Place::spin(logged.nonce, index);
            check_drawable(self.rules.level_of_spin(level, index), spin, place)?;
        }
        let mut dealer = LoggedDealer { round: logged, spin: None, recorded: None };
        let resolved = match level.moves() {
            None => {
                play::round(self.rules, level, logged.nonce, &mut dealer).map(|due| (due, true))
            }
            Some(_) => SwapRound::open(self.rules, level, dealer)
                .and_then(|mut round| round.follow(logged.swaps()).map(|()| so_far(round, logged))),
        };
        resolved
            .map_err(|RanOut { .. }| Place::round(logged.nonce).fails("its matrix is too short"))
    }
}

/// What the logged moves gave, and whether the round is then over.
fn so_far(round: SwapRound<'_, impl Dealer>, logged: &Round) -> (Round, bool) {
    let is_over = round.legal().is_empty();
    (round.into_round(logged.nonce), is_over)
}

fn check_drawable(level: &Level, spin: &Spin, place: Place) -> Result<(), Failure> {
    let columns = level.columns();
    let height = |cell: usize| spin.height(level, cell % columns);
    let mut gems = spin.matrix.gems().iter().copied().enumerate();
    match (level.source(), &spin.stops) {
        (GemSource::Weights(weights), _) => {
            let table = |cell: usize| weights.at(cell % columns, cell / columns, height(cell));
            if let Some((cell, gem)) =
                gems.find(|&(cell, gem)| table(cell).each()[gem.index()] == 0)
            {
                let cause = format!("gem {gem} has no weight there, and cannot be drawn");
                return Err(place.at_cell(cell).fails(cause));
            }
        }
        (GemSource::Reels(reels), Some(stops)) if reels.weights.each()[stops.set] > 0 => {
            let on_strip =
                |cell: usize| reels.gem(stops, cell % columns, cell / columns, height(cell));
            if let Some((cell, gem)) = gems.find(|&(cell, gem)| gem != on_strip(cell)) {
                let cause =
                    format!("the log has gem {gem}, and its stops give gem {}", on_strip(cell));
                return Err(place.at_cell(cell).fails(cause));
            }
        }
        (GemSource::Reels(_), _) => {
            return Err(place.fails("its reel set has no weight, and cannot be drawn"));
        }
    }
    if let Some(cell) = misplaced_in_opening(level, &spin.matrix) {
        return Err(place.at_cell(cell).fails(
            "this gem is a wild or a drill or completes a run, and would have been drawn again",
        ));
    }
    let can_draw =
        |factor| level.multiplier_gem().is_some_and(|(_, values)| values.weight_of(factor) > 0);
    spin.multiplier_gems.iter().find(|gem| !can_draw(gem.factor)).map_or(Ok(()), |gem| {
        let cause = format!("factor {} has no weight, and cannot be drawn", gem.factor);
        Err(place.at_cell(gem.cell.number()).fails(cause))
    })
}

/// Deals what a log says was drawn. Where the log has too little, stand-ins let the round finish. It
/// then differs from the log, and the comparison stops before anything that rests on a stand-in.
struct LoggedDealer<'a> {
    round: &'a Round,
    spin: Option<&'a Spin>,
    recorded: Option<RecordedDealer<'a>>,
}

impl Dealer for LoggedDealer<'_> {
    fn begin_spin(&mut self, _: &Level, spin: usize) -> Option<Stops> {
        self.spin = self.round.spins().nth(spin);
        self.recorded = self.spin.map(RecordedDealer::of_spin);
        self.spin?.stops.clone()
    }

    fn gem(&mut self, _: &Level, column: usize, row: usize, _: usize) -> Option<Gem> {
        self.spin.and_then(|spin| spin.matrix.get(column, row)).or(Some(Gem::from_index(0)))
    }

    fn choose(&mut self, topic: Topic, odds: Odds<'_>) -> usize {
        self.recorded.as_mut().map_or(0, |recorded| recorded.choose(topic, odds))
    }

    fn factor(&mut self, values: &Factors, cell: Cell) -> u32 {
        let mut logged = self.spin.iter().flat_map(|spin| &spin.multiplier_gems);
        logged.find(|gem| gem.cell == cell).map_or(values.factors[0], |gem| gem.factor)
    }
}
