//! Swap play on bitboards, one round at a time: rounds branch on every move, so lanes would not stay together.

mod runs;
mod supply;

use std::ops::Range;

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use self::runs::Runs;
use self::supply::{GROUP_ROUNDS, ReadyWords, WordSupply};
use super::lookup::DrawTable;
use super::planes::MAX_BASE_GEMS;
use super::planes::{bits, fits_a_word};
use crate::game::board::{Gem, Shape};
use crate::game::fair::{Nonce, Stream};
use crate::game::outcome::Ending;
use crate::game::round::{Policy, Resolver};
use crate::game::rules::{ColumnWeights, Level, Mechanic, Role};
use crate::math::tally::{Outcome, Tally};

/// The cells of each kind of gem. Levels with few kinds use a shorter array.
type Board<const KINDS: usize> = [u64; KINDS];
/// Rightward and upward swaps, each as a bit on its lower cell.
type Swaps = [u64; 2];

pub(super) fn can_play(level: &Level) -> bool {
    use Mechanic::*;
    let taken = [Moves, Drill, Wild, Blocker, StepMultipliers, ShapeFactors];
    fits_a_word(level.grid()) && level.matching().has_runs() && level.uses_only(&taken).is_ok()
}

pub(super) fn play<S: Simd>(
    simd: S,
    resolver: &Resolver<'_>,
    weights: &ColumnWeights,
    nonces: Range<u64>,
    tally: &mut Tally,
) {
    let level = resolver.level;
    let play = match (level.gems().len(), level.min_group(), level.matching().directions().len()) {
        (..=8, 3, 2) => play_rounds::<S, 8, 3, 2>,
        (_, _, 2) => play_rounds::<S, MAX_BASE_GEMS, 0, 2>,
        _ => play_rounds::<S, MAX_BASE_GEMS, 0, 4>,
    };
    play(simd, resolver, weights, nonces, tally);
}

#[simd]
fn play_rounds<S: Simd, const KINDS: usize, const MIN_GROUP: usize, const DIRECTIONS: usize>(
    simd: S,
    resolver: &Resolver<'_>,
    weights: &ColumnWeights,
    nonces: Range<u64>,
    tally: &mut Tally,
) {
    let (simulator, mut standby) =
        (SwapSimulator::<KINDS, MIN_GROUP, DIRECTIONS>::new(resolver, weights), Vec::new());
    let (mut ready, group) = (ReadyWords::new(), GROUP_ROUNDS as u64);
    for nonce in nonces.clone().flat_map(Nonce::new) {
        if nonce.get() == nonces.start || nonce.get().is_multiple_of(group) {
            ready.fill(simd, &resolver.key, nonce.get() / group * group);
        }
        standby.clear();
        simulator.play_round(nonce, ready.supply(&resolver.key, nonce), &mut standby, tally);
    }
}

struct SwapSimulator<'a, const KINDS: usize, const MIN_GROUP: usize, const DIRECTIONS: usize> {
    resolver: &'a Resolver<'a>,
    level: &'a Level,
    runs: Runs<MIN_GROUP, DIRECTIONS>,
    /// A bit for each gem that pays.
    paying: u32,
    roles: [Option<usize>; 3],
    opening: Vec<DrawTable>,
    refill: Vec<DrawTable>,
    /// By gem and size, before the shape's factor and the multiplier.
    pays: [[u32; 65]; KINDS],
}

const DRILL: usize = 0;
const WILD: usize = 1;
const BLOCKER: usize = 2;

impl<'a, const KINDS: usize, const MIN_GROUP: usize, const DIRECTIONS: usize>
    SwapSimulator<'a, KINDS, MIN_GROUP, DIRECTIONS>
{
    fn new(resolver: &'a Resolver<'a>, weights: &ColumnWeights) -> Self {
        let level = resolver.level;
        let mut pays = [[0; 65]; KINDS];
        level.gems().for_each(|(gem, _)| {
            pays[gem.index()] = std::array::from_fn(|size| level.listed_pay(gem, size).0 as u32)
        });
        Self {
            resolver,
            level,
            runs: Runs::new(level),
            paying: level.paying_gems().map(|(gem, _)| 1 << gem.index()).sum(),
            roles: [Role::Drill, Role::Wild, Role::Blocker]
                .map(|role| level.gem_with(role).map(Gem::index)),
            opening: weights.opening.iter().map(DrawTable::new).collect(),
            refill: weights.refill.iter().map(DrawTable::new).collect(),
            pays,
        }
    }

    #[inline(always)]
    fn cells(&self, board: &Board<KINDS>, role: usize) -> u64 {
        self.roles[role].map_or(0, |gem| board[gem % KINDS])
    }

    #[inline(always)]
    fn play_round(
        &self,
        nonce: Nonce,
        mut supply: WordSupply<'_>,
        standby: &mut Vec<u8>,
        tally: &mut Tally,
    ) {
        let (rules, key) = (self.resolver.rules, &self.resolver.key);
        let mut policy_stream =
            (self.resolver.policy == Policy::Random).then(|| key.policy_stream(nonce));
        let (mut board, mut used) = (self.open(&mut supply), [0; 8]);
        let (cap, mut total) = (rules.max_pay().0, 0);
        let mut outcome = Outcome {
            nonce: nonce.get(),
            pay: 0,
            first_pay: 0,
            steps: 0,
            paying_steps: 0,
            drills: 0,
            ended: Ending::Settled,
        };
        'round: for number in 0..self.level.moves().unwrap_or(0) {
            let Some(pair) = self.choose(&board, &mut policy_stream) else { break };
            swap(&mut board, pair);
            let mut depth = 0;
            tally.moves += 1;
            loop {
                let mut cleared = self.cells(&board, DRILL);
                outcome.drills += cleared.count_ones();
                if cleared == 0 {
                    let pay;
                    (cleared, pay) = self.step(&board, depth, |gem, size, shape, pay| {
                        tally.paid_spin_counts().add_groups(
                            Gem::from_index(gem),
                            size,
                            Some(shape as usize),
                            depth,
                            pay,
                            1,
                        );
                    });
                    if cleared == 0 {
                        break;
                    }
                    outcome.first_pay += if (number, depth) == (0, 0) { pay.min(cap) } else { 0 };
                    (total, depth) = (total + pay, depth + 1);
                    outcome.paying_steps = outcome.paying_steps.max(depth);
                }
                outcome.steps += 1;
                if total >= cap || outcome.steps == rules.max_steps() {
                    outcome.ended = if total >= cap { Ending::MaxWin } else { Ending::MaxSteps };
                    break 'round;
                }
                for cell in bits(self.fall(&mut board, cleared)) {
                    let (column, columns) = (cell % 8, self.refill.len());
                    while standby.len() <= used[column] * columns + column {
                        for table in &self.refill {
                            standby.push(table.draw(|| supply.word()));
                        }
                    }
                    board[usize::from(standby[used[column] * columns + column]) % KINDS] |=
                        1 << cell;
                    used[column] += 1;
                }
            }
        }
        tally.add_outcome(&Outcome { pay: total.min(cap), ..outcome });
    }

    #[inline(always)]
    fn open(&self, supply: &mut WordSupply<'_>) -> Board<KINDS> {
        let (mut board, blocker) = ([0; KINDS], self.roles[BLOCKER].unwrap_or(KINDS));
        for cell in bits(self.runs.board) {
            loop {
                let gem = usize::from(self.opening[cell % 8].draw(|| supply.word())) % KINDS;
                if (gem == blocker)
                    | ((self.paying >> gem & 1 == 1) & !self.runs.would_end_run(board[gem], cell))
                {
                    board[gem] |= 1 << cell;
                    break;
                }
            }
        }
        board
    }

    #[inline(always)]
    fn price(&self, gem: usize, cells: u64, shape: Shape) -> u64 {
        u64::from(self.pays[gem % KINDS][cells.count_ones() as usize])
            * u64::from(self.level.shape_factor(shape))
    }

    /// Prices the groups on a board, and shows `found` each. Gives their cells and their pay.
    #[inline(always)]
    fn step(
        &self,
        board: &Board<KINDS>,
        depth: usize,
        mut found: impl FnMut(usize, usize, Shape, u64),
    ) -> (u64, u64) {
        let (wilds, multiplier) =
            (self.cells(board, WILD), u64::from(self.level.multiplier(depth)));
        let mut with_runs = 0;
        for (gem, &own) in board.iter().enumerate() {
            with_runs |= u32::from(self.runs.has_run(own | wilds)) << gem;
        }
        let (mut cleared, mut total) = (0, 0);
        for gem in bits((with_runs & self.paying).into()) {
            self.runs.each_group(board[gem % KINDS], wilds, |cells, shape| {
                let pay = self.price(gem, cells, shape) * multiplier;
                found(gem, cells.count_ones() as usize, shape, pay);
                (cleared, total) = (cleared | cells, total + pay);
            });
        }
        (cleared, total)
    }

    /// Drops the gems into the holes, and gives the cells left empty.
    #[inline(always)]
    fn fall(&self, board: &mut Board<KINDS>, mut holes: u64) -> u64 {
        board.iter_mut().for_each(|cells| *cells &= !holes);
        while holes != 0 {
            // Everything from each column's lowest hole upward drops by one row.
            let falling =
                [8, 16, 32].into_iter().fold(holes, |above, shift| above | (above << shift));
            board
                .iter_mut()
                .for_each(|cells| *cells = (*cells & !falling) | ((*cells & falling) >> 8));
            holes = (holes & (falling << 8)) >> 8;
        }
        board.iter().fold(self.runs.board, |empty, cells| empty & !cells)
    }

    /// For each direction and gem, the swaps that would carry it or a wild into a gap of its runs.
    #[inline(always)]
    fn swaps_by_gem(&self, board: &Board<KINDS>) -> [Board<KINDS>; 2] {
        let (wilds, blockers, mut by_gem) =
            (self.cells(board, WILD), self.cells(board, BLOCKER), [[0; KINDS]; 2]);
        for (gem, &own) in board.iter().enumerate() {
            let pays = 0_u64.wrapping_sub((self.paying >> gem & 1).into());
            let [rightward, upward] = self.runs.swaps_into_gaps((own | wilds) & pays);
            by_gem[0][gem] = rightward & !(blockers | (blockers >> 1));
            by_gem[1][gem] = upward & !(blockers | (blockers >> 8));
        }
        by_gem
    }

    /// Greedy's swap on a board without wilds, where only a gem that a swap carries into a gap can pay.
    #[inline(always)]
    fn greediest(&self, board: &Board<KINDS>) -> Option<u64> {
        let mut by_gem = self.swaps_by_gem(board);
        let lists = by_gem.as_flattened_mut();
        let mut waiting = lists
            .iter()
            .enumerate()
            .fold(0_u32, |all, (list, &swaps)| all | u32::from(swaps != 0) << list);
        // A swap's rank is its pay, then its place in the order. Pays only add up, so the best so far ends as the best.
        let (mut best, mut pays) = (0, [[0; 64]; 2]);
        // One loop runs through all the short lists, so that the CPU guesses wrongly at one end and not at each.
        while waiting != 0 {
            let list = waiting.trailing_zeros() as usize % (2 * KINDS);
            let (direction, gem, cell) =
                (list / KINDS, list % KINDS, lists[list].trailing_zeros() as usize % 64);
            lists[list] &= lists[list] - 1;
            waiting ^= u32::from(lists[list] == 0) << list;
            let (pay, pair) = (&mut pays[direction][cell], [3, 257][direction] << cell);
            self.runs.each_group(board[gem] ^ pair, 0, |cells, shape| {
                *pay += self.price(gem, cells, shape)
            });
            best = best.max(*pay << 8 | (255 - 2 * cell - direction) as u64);
        }
        let order = 255 - best % 256;
        (best > 0).then(|| (1 | 1 << [1, 8][order as usize % 2]) << (order / 2))
    }

    #[inline(always)]
    fn legal(&self, board: &Board<KINDS>) -> Swaps {
        let (wilds, mut legal) = (self.cells(board, WILD), [0; 2]);
        for (legal, by_gem) in legal.iter_mut().zip(self.swaps_by_gem(board)) {
            *legal = by_gem.into_iter().fold(0, |all, swaps| all | swaps);
        }
        // A run of wilds alone does not count, so with wilds these are only candidates.
        if wilds != 0 {
            for (swaps, gap) in legal.iter_mut().zip([1, 8]) {
                for cell in bits(*swaps) {
                    *swaps &= !(u64::from(self.visible(*board, (1 | 1 << gap) << cell, 1).0 == 0)
                        << cell);
                }
            }
        }
        legal
    }

    /// The cells that a swap clears at first, and what its first `steps` pay if nothing falls in.
    #[inline(always)]
    fn visible(&self, mut board: Board<KINDS>, pair: u64, steps: usize) -> (u64, u64) {
        swap(&mut board, pair);
        let (first, mut total) = self.step(&board, 0, |_, _, _, _| {});
        let (mut cleared, mut depth) = (first, 1);
        while cleared != 0 && depth < steps {
            self.fall(&mut board, cleared);
            let (next, pay) = self.step(&board, depth, |_, _, _, _| {});
            (cleared, total, depth) = (next, total + pay, depth + 1);
        }
        (first, total)
    }

    /// The two cells of the policy's swap, if any is legal.
    #[inline(always)]
    fn choose(&self, board: &Board<KINDS>, policy_stream: &mut Option<Stream>) -> Option<u64> {
        if self.resolver.policy == Policy::Greedy && self.cells(board, WILD) == 0 {
            return self.greediest(board);
        }
        let (policy, mut legal) = (self.resolver.policy, self.legal(board));
        let count = (legal[0].count_ones() + legal[1].count_ones()) as usize;
        let mut next = || {
            let direction = usize::from(legal[1].trailing_zeros() < legal[0].trailing_zeros());
            let cell = legal[direction] & legal[direction].wrapping_neg();
            legal[direction] ^= cell;
            cell | cell << [1, 8][direction]
        };
        match policy {
            _ if count == 0 => None,
            Policy::First => Some(next()),
            Policy::Random => (0..=policy_stream.as_mut()?.pick(count)).map(|_| next()).last(),
            Policy::Greedy | Policy::Lookahead => {
                let mut best = (0, 0);
                for _ in 0..count {
                    let pair = next();
                    let worth = self.visible(*board, pair, policy.foresight()).1 + 1;
                    best = std::hint::select_unpredictable(worth > best.0, (worth, pair), best);
                }
                Some(best.1)
            }
        }
    }
}

/// Exchanges the two cells of `pair`.
#[inline(always)]
fn swap<const KINDS: usize>(board: &mut Board<KINDS>, pair: u64) {
    for cells in board {
        *cells ^= if (*cells & pair != 0) & (*cells & pair != pair) { pair } else { 0 };
    }
}
