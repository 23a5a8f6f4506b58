//! Warnings about reel strips. A strip is a loop, so some stops can start a cascade that never ends.

use std::collections::HashSet;

use crate::game::board::{Cell, Cells, Gem};
use crate::game::fair::{Key, Nonce, Purpose};
use crate::game::outcome::Topic;
use crate::game::round::play;
use crate::game::rules::{Factors, GemSource, Level, Reels, Stops};
use crate::game::spin::{Dealer, Odds, SeededDealer, effects, find_groups};
use crate::math::run::Seeds;

/// How many cells, over all its steps, the search for an endless cascade may look at.
const SEARCH_CELL_STEPS: usize = 600_000;
const RANDOM_TRIES: u64 = 2000;

pub(super) fn warnings(level: &Level) -> Vec<String> {
    match level.source() {
        GemSource::Weights(_) => Vec::new(),
        GemSource::Reels(reels) => {
            let endless = level.cascades().then(|| endless_cascade(level, reels)).flatten();
            short_strip(level, reels).into_iter().chain(endless).collect()
        }
    }
}

fn short_strip(level: &Level, reels: &Reels) -> Option<String> {
    reels.sets.iter().zip(1..).find_map(|(set, number): (_, usize)| {
        let reel = set.strips.iter().position(|strip| strip.length() < level.rows())? + 1;
        Some(format!(
            "reel {reel} of set {number} is shorter than the board, so its gems repeat in view; check that the strip is whole"
        ))
    })
}

/// Tries equal stops, which loop when one strip was copied to several reels, and then random ones.
/// A cascade that it reports is truly endless, but it can miss a rare one.
fn endless_cascade(level: &Level, reels: &Reels) -> Option<String> {
    let drawn = (0..reels.sets.len()).filter(|&set| reels.weights.each()[set] > 0);
    let equal = drawn.map(|set| {
        let refills = reels.sets[set].refill_strips.as_ref().map_or(0, Vec::len);
        Stops { set, opening: vec![0; level.columns()], refill: vec![0; refills] }
    });
    let seeds = Seeds::named("check");
    let key = Key::for_level(&seeds.server, level.number(), &seeds.client);
    let random = (0..RANDOM_TRIES).flat_map(Nonce::new);
    let random =
        random.filter_map(|nonce| SeededDealer::new(&key, nonce, drop).begin_spin(level, 0));

    let mut steps_left = SEARCH_CELL_STEPS / level.grid().cell_count();
    let Stops { set, opening, .. } =
        equal.chain(random).find(|stops| is_endless(level, reels, stops, &mut steps_left))?;
    let stops: Vec<_> = opening.iter().map(|stop| (stop + 1).to_string()).collect();
    Some(format!(
        "when reel set {} stops at {}, it cascades for ever and only a cap ends the spin; give the reels different orders or lengths",
        set + 1,
        stops.join(", ")
    ))
}

/// Whether the cascade comes back to a board that it has had, with each reel at the same place.
fn is_endless(level: &Level, reels: &Reels, stops: &Stops, steps_left: &mut usize) -> bool {
    let set = &reels.sets[stops.set];
    let refill_strips = set.refill_strips.as_ref().unwrap_or(&set.strips);
    let (dealer, mut seen) = (&mut StoppedReels { reels, stops }, HashSet::new());
    let Ok(mut board) = play::open(level, dealer) else { return false };
    while *steps_left > 0 {
        *steps_left -= 1;
        let groups = find_groups(level, &board.gems);
        let won = groups.iter().fold(Cells::default(), |all, (_, cells)| all.union(*cells));
        let changes = effects::on_win(&mut board, &groups, dealer).changes;
        if won.is_empty() || board.tumble(won, &changes, dealer).is_err() {
            return false;
        }
        effects::on_land(&mut board, dealer);
        // What an effect draws may break the loop.
        if board.record.choices.last().is_some_and(|made| made.topic.purpose() == Purpose::Effects)
        {
            return false;
        }
        let places =
            board.next_row.iter().zip(refill_strips).map(|(row, strip)| row % strip.length());
        let sides = board.record.side_reels.iter().zip(level.side_reels());
        let places = places.chain(sides.map(|(dealt, reel)| dealt.len() % reel.strip.length()));
        if !seen.insert((board.gems.clone(), places.collect::<Vec<_>>())) {
            return true;
        }
    }
    false
}

struct StoppedReels<'a> {
    reels: &'a Reels,
    stops: &'a Stops,
}

impl Dealer for StoppedReels<'_> {
    fn begin_spin(&mut self, _: &Level, _: usize) -> Option<Stops> {
        Some(self.stops.clone())
    }

    fn choose(&mut self, _: Topic, _: Odds<'_>) -> usize {
        0
    }

    fn gem(&mut self, _: &Level, column: usize, row: usize, height: usize) -> Option<Gem> {
        Some(self.reels.gem(self.stops, column, row, height))
    }

    fn factor(&mut self, values: &Factors, _: Cell) -> u32 {
        values.factors[0]
    }
}
