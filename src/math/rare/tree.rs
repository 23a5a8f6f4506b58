//! Plays a paid spin as a tree of weighted branches.
//!
//! Each refill multiplies its branch's weight by its likelihood ratio. A board that is refilled `n`
//! times on average divides its weight by `n`: that is splitting above 1, and Russian roulette below.
//! So for any event, the expected sum of the weights with which it occurs is its true frequency.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;

use super::board::{Board, Layout};
use super::proposal::{Proposal, Tilt, uniform};
use crate::game::board::Cells;
use crate::game::round::Group;
use crate::game::rules::{ColumnWeights, Level, Mechanic, Role, Rules};
use crate::game::score::Multipliers;
use crate::math::run::Seeds;

/// A tree stops splitting after this many steps, in case its guide is far out.
const MAX_SPLITTING_STEPS: u64 = 5_000;
const MAX_COPIES: f64 = 100.0;

/// The mechanics that decide only which groups clear, and what each pays.
const OF_GROUPS: &[Mechanic] = {
    use Mechanic::*;
    &[Drill, Wild, Blocker, StepMultipliers, CellMultipliers, ShapeFactors]
};

/// A spin between a fall and the next refill.
#[derive(Clone)]
pub(super) struct Position {
    pub board: Board,
    pub multipliers: Multipliers,
    steps: usize,
    /// In hundredths of the stake, up to the cap.
    pub pay: u64,
}

/// One refill and what it cleared.
pub(super) struct Step<'a> {
    pub likelihood_ratio: f64,
    /// The branch's weight, with that ratio in it.
    pub weight: f64,
    /// Times `likelihood_ratio`, the chance that each tilt was the one that made this refill.
    pub tilt_terms: &'a [f64],
    pub groups: &'a [Group],
    /// Whether no paying step came before this one.
    pub is_first_drop: bool,
    /// The spin's pay before and after this step.
    pub pay: [u64; 2],
    /// `None` if the spin ends here.
    pub next: Option<&'a Position>,
}

/// Steers a tree, and counts what happens in it.
pub(super) trait Guide {
    /// What the guide keeps of a position and of the way to it.
    type State;

    fn opening(&self) -> Self::State;

    /// Writes each tilt's share of the next refill. They must add up to 1.
    fn mix_tilts(&self, state: &Self::State, shares: &mut [f64]);

    /// Counts a step. If the spin goes on, gives its next state and how often to refill it, on average.
    fn observe(&mut self, from: &Self::State, step: &Step<'_>) -> Option<(Self::State, f64)>;

    /// Branches of one tree are not independent, so the whole tree is one sample.
    fn end_tree(&mut self);
}

struct Branch<State> {
    position: Position,
    state: State,
    /// The weight of each copy, and how many are still to be played.
    weight: f64,
    copies: u32,
}

pub(super) struct Trees<'a> {
    pub rules: &'a Rules,
    pub level: &'a Level,
    pub layout: Layout<'a>,
    proposal: Proposal,
    seed: [u8; 32],
}

impl<'a> Trees<'a> {
    pub fn new(
        rules: &'a Rules,
        level: &'a Level,
        weights: &ColumnWeights,
        tilts: &[Tilt],
        seeds: &Seeds,
    ) -> Self {
        Self {
            rules,
            level,
            layout: Layout::new(level),
            proposal: Proposal::new(level.grid(), weights, tilts),
            seed: *seeds.resolver(rules, level).key.bytes(),
        }
    }

    /// Plays `count` trees on the random numbers of `stream`, and gives the steps that they took.
    pub fn play<G: Guide>(&self, guide: &mut G, stream: u64, count: u64) -> u64 {
        let mut random = ChaCha8Rng::from_seed(self.seed);
        random.set_stream(stream);
        let (level, cap) = (self.level, self.rules.max_pay().0);
        let board = self.layout.empty_board();
        let opening = Position { board, multipliers: Multipliers::default(), steps: 0, pay: 0 };
        let (mut shares, mut found, mut groups) =
            (vec![0.0; self.proposal.tilts()], Vec::new(), Vec::new());
        let (mut branches, mut steps) = (Vec::new(), 0);
        for _ in 0..count {
            let last_splitting_step = steps + MAX_SPLITTING_STEPS;
            let (position, state) = (opening.clone(), guide.opening());
            branches.push(Branch { position, state, weight: 1.0, copies: 1 });
            while let Some(branch) = branches.last_mut() {
                (branch.copies, steps) = (branch.copies - 1, steps + 1);
                let mut position = branch.position.clone();
                guide.mix_tilts(&branch.state, &mut shares);
                let is_opening = position.steps == 0;
                let likelihood_ratio =
                    self.proposal.fill(&mut position.board, is_opening, &mut shares, &mut random);

                self.layout.find_groups(&position.board, &mut found);
                let priced = |(gem, cells)| position.multipliers.price(level, gem, cells, &[]);
                groups.clear();
                groups.extend(found.drain(..).map(priced));
                let pay = groups.iter().fold(position.pay, |pay, group| pay + group.pay.0);
                (position.pay, position.steps) = (pay.min(cap), position.steps + 1);
                let goes_on =
                    !groups.is_empty() && pay < cap && position.steps < self.rules.max_steps();
                if goes_on {
                    self.clear(&mut position, &groups);
                }

                let step = Step {
                    likelihood_ratio,
                    weight: branch.weight * likelihood_ratio,
                    tilt_terms: &shares,
                    groups: &groups,
                    is_first_drop: branch.position.multipliers.paying_steps == 0,
                    pay: [branch.position.pay, position.pay],
                    next: goes_on.then_some(&position),
                };
                let (next, weight) = (guide.observe(&branch.state, &step), step.weight);
                if branch.copies == 0 {
                    branches.pop();
                }
                if let Some((state, wanted)) = next {
                    let mean =
                        wanted.min(if steps < last_splitting_step { MAX_COPIES } else { 1.0 });
                    let copies = (mean + uniform(&mut random)) as u32;
                    if copies > 0 {
                        branches.push(Branch { position, state, weight: weight / mean, copies });
                    }
                }
            }
            guide.end_tree();
        }
        steps
    }

    fn clear(&self, position: &mut Position, groups: &[Group]) {
        if self.level.kind(groups[0].gem).role() != Some(Role::Drill) {
            position.multipliers.add_paying_step(self.level, groups);
        }
        let cleared = groups.iter().fold(Cells::default(), |all, group| all.union(group.cells));
        self.layout.fall(&mut position.board, cleared);
    }
}

/// Whether trees deal and clear the level's paid spin as the rules do.
pub(super) fn plays_the_groups(level: &Level) -> bool {
    use Mechanic::*;
    let beside_groups = [Scatter, ClearingScatter, MultiplierGem, Feature];
    level.uses_only(&[OF_GROUPS, &beside_groups].concat()).is_ok()
}

/// Whether a round's whole pay is that of those groups.
pub(super) fn groups_are_all_that_pays(level: &Level) -> bool {
    level.uses_only(OF_GROUPS).is_ok()
}
