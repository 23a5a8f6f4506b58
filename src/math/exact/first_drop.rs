//! The odds of the first drop on a level with weights.
//!
//! The first drop is the first board without drills. If refills have the opening weights, clearing
//! the drills leaves independent cells, each drawn from its column's weights without the drill.

use super::colours::{Colour, Palette};
use super::groups::PartCounter;
use super::results::{ExpectedGroups, FirstDrop, OutOfReach};
use super::{clusters, counted, misses, runs};
use crate::game::board::{Cell, Cells, Gem, Grid};
use crate::game::rules::{GemSource, Level, Matching, Mechanic, Pay, Role, Rules};
use crate::game::score::Multipliers;

const STAKE: f64 = Pay::STAKE.0 as f64;
const TOO_MANY_STATES: &str = "the board has too many states for 20 seconds and 2 GB";

/// What the counts allow for, or what changes nothing before the first drop has paid.
const TAKEN: &[Mechanic] = {
    use Mechanic::*;
    &[
        Drill,
        Wild,
        Blocker,
        Scatter,
        ClearingScatter,
        MultiplierGem,
        StepMultipliers,
        CellMultipliers,
        ShapeFactors,
        Feature,
        PlainReels,
        ManyGems,
    ]
};

/// What estimates need of the first drop. Unlike the other exact figures, these are in stakes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct FirstDropMoments {
    pub rtp: f64,
    /// The expected sum of the cubes of the groups' pays: a lower bound on a round's third moment.
    pub cubes: f64,
}

impl FirstDropMoments {
    /// `None` unless they are exact, and take only milliseconds.
    pub fn of(rules: &Rules, level: &Level) -> Option<Self> {
        IndependentBoard::new(rules, level).ok()?.moments()
    }
}

/// The kinds of win whose first drop can be counted.
#[derive(Clone, Copy)]
enum Wins {
    /// A sweep over the board has a frontier of `width` cells, the short side, and crosses `lines`.
    Connected {
        width: usize,
        lines: usize,
    },
    Anywhere,
    Ways,
    Paylines,
}

/// A level whose first drop has independent cells.
pub(crate) struct IndependentBoard<'a> {
    rules: &'a Rules,
    level: &'a Level,
    wins: Wins,
    /// By gem, then by column.
    chances: Vec<Vec<f64>>,
}

/// The groups of one gem and size, on average.
struct Term {
    gem: Gem,
    size: usize,
    groups: f64,
    /// The same, with a group by ways counted once for each way.
    ways: f64,
}

impl<'a> IndependentBoard<'a> {
    pub fn new(rules: &'a Rules, level: &'a Level) -> Result<Self, OutOfReach> {
        let refuse = |cause: &str| Err(OutOfReach::new(level, cause));
        let Grid { columns, rows } = level.grid();
        let weights = match level.source() {
            GemSource::Weights(weights) => weights,
            GemSource::Reels(_) => return refuse("the cells of a strip are not independent"),
        };
        let (width, lines) = (columns.min(rows), columns.max(rows));
        let wins = match level.matching() {
            Matching::Lines | Matching::LinesAndDiagonals => {
                return refuse("it matches lines, whose runs are not counted");
            }
            Matching::Groups if width > 8 || width * lines > 80 => {
                return refuse("its board has over 80 cells");
            }
            Matching::Groups => Wins::Connected { width, lines },
            Matching::Anywhere => Wins::Anywhere,
            Matching::Ways => Wins::Ways,
            Matching::Paylines => Wins::Paylines,
        };
        level
            .uses_only(TAKEN)
            .map_err(|other| OutOfReach::new(level, format!("it has {other}")))?;
        let drill = level.gem_with(Role::Drill);
        let mut chances = vec![Vec::new(); level.gems().len()];
        for (opening, refill) in weights.opening.iter().zip(&weights.refill) {
            let total = f64::from(opening.total());
            let drills = drill.map_or(0.0, |gem| opening.each()[gem.index()].into());
            if drills > 0.0 && opening != refill {
                return refuse(
                    "the gems that replace its drills have other weights than the opening board",
                );
            }
            // Drills use up every step only if some cell is replaced by a drill time after time.
            if (drills / total).powi(rules.max_steps() as i32) * (width * lines) as f64 > 1e-15 {
                return refuse("`max_steps` can end a round before its drills are gone");
            }
            for ((gem, _), &weight) in level.gems().zip(opening.each()) {
                let weight = if Some(gem) == drill { 0.0 } else { weight.into() };
                chances[gem.index()].push(weight / (total - drills));
            }
        }
        Ok(Self { rules, level, wins, chances })
    }

    pub fn first_drop(&self) -> FirstDrop {
        let mut drop = self.groups_and_rtp();
        match self.miss_probability() {
            Ok(miss) => drop.hit_probability = Some((1.0 - miss).max(0.0)),
            Err(cause) => drop.notes.push(format!("there is no hit probability: {cause}")),
        }
        drop
    }

    /// All but the hit probability, which is much the slowest part.
    pub fn groups_and_rtp(&self) -> FirstDrop {
        let (terms, cost) = (self.terms(self.level.largest_group()), self.level.cost().0 as f64);
        let rtp_of = |term: &Term| term.ways * self.price(term.gem, term.size) as f64 / cost;
        let rtp_before_cap = terms.iter().fold(0.0, |sum, term| sum + rtp_of(term));
        let groups = terms.iter().filter(|term| self.level.kind(term.gem).role().is_none());
        let groups = groups.map(|term| ExpectedGroups {
            gem: term.gem,
            size: term.size,
            expected: term.groups,
            rtp: rtp_of(term),
        });
        let capped = self.cap_may_bind().then(|| {
            format!(
                "there is no exact RTP: a first drop could pay more than `max_win`; before that cap it returns {:.2}%",
                100.0 * rtp_before_cap
            )
        });
        let whole = self.scatter_rtp().map(|scatters| rtp_before_cap + scatters);
        let is_plain = !self.level.cascades();
        let why_not_whole = whole.err().filter(|_| is_plain);
        FirstDrop {
            name: self.rules.name().into(),
            rules_hash: self.rules.hash(),
            level: self.level.number(),
            hit_probability: None,
            groups: groups.collect(),
            rtp: capped.is_none().then_some(rtp_before_cap),
            rtp_before_cap,
            whole_rtp: whole.ok().filter(|_| is_plain),
            notes: capped
                .into_iter()
                .chain(
                    why_not_whole
                        .map(|cause| format!("there is no exact RTP of whole rounds: {cause}")),
                )
                .collect(),
        }
    }

    /// On plain reels, what the scatters on the one board return, if nothing else adds to the first drop.
    fn scatter_rtp(&self) -> Result<f64, &'static str> {
        let level = self.level;
        if self.rules.feature_of(level).is_some() || level.multiplier_gem().is_some() {
            return Err("free spins or multiplier gems add to them");
        }
        let (mut mean, mut most) = (0.0, 0);
        if let Some(gem) = level.counted_scatter() {
            let no_wilds = vec![0.0; level.columns()];
            let mut by_count =
                counted::expected_groups(level.rows(), &self.chances[gem.index()], &no_wilds);
            by_count[0] = 1.0 - by_count[1..].iter().sum::<f64>();
            for (count, chance) in by_count.into_iter().enumerate() {
                let pay = level.listed_pay(gem, count).0;
                (mean, most) = (mean + chance * pay as f64, most.max(pay));
            }
        }
        let is_below_the_cap =
            self.most_for_a_drop().saturating_add(most) <= self.rules.max_pay().0;
        is_below_the_cap.then(|| mean / level.cost().0 as f64).ok_or("`max_win` may cut them")
    }

    pub fn moments(&self) -> Option<FirstDropMoments> {
        let is_quick = match self.wins {
            Wins::Connected { width, .. } => width <= 7,
            Wins::Anywhere | Wins::Ways | Wins::Paylines => true,
        };
        let listed = self.level.paying_gems().map(|(_, kind)| kind.pays().len()).max().unwrap_or(1);
        (is_quick && !self.cap_may_bind()).then(|| {
            let terms = self.terms(self.level.min_group() + listed.max(1) - 1);
            let power_sum = |power| {
                let stakes = |term: &Term| self.price(term.gem, term.size) as f64 / STAKE;
                terms.iter().fold(0.0, |sum, term| sum + term.ways * stakes(term).powi(power))
            };
            FirstDropMoments { rtp: power_sum(1), cubes: power_sum(3) }
        })
    }

    /// What the first step pays for a group with one way. Its cells are the board's first, which
    /// lie in one row if they can; where they lie changes nothing before cells have multipliers.
    fn price(&self, gem: Gem, size: usize) -> u64 {
        let cells: Cells = (0..size).map(Cell::new).collect();
        Multipliers::default().price(self.level, gem, cells, &[]).pay.0
    }

    fn wild_chances(&self) -> Option<&[f64]> {
        let wild = &self.chances[self.level.gem_with(Role::Wild)?.index()];
        wild.iter().any(|&chance| chance > 0.0).then_some(wild)
    }

    fn clearing_scatter(&self) -> Option<Gem> {
        self.level.gem_with(Role::Scatter).filter(|&gem| self.level.kind(gem).clears())
    }

    /// Connected groups of more than `largest` cells are counted as that size, which is faster.
    fn terms(&self, largest: usize) -> Vec<Term> {
        let (level, no_wilds) = (self.level, vec![0.0; self.level.columns()]);
        let wild = self.wild_chances().unwrap_or(&no_wilds);
        let own = |gem: Gem| &self.chances[gem.index()];
        let gems = || level.paying_gems().map(|(gem, _)| gem);
        let one_way_each =
            |by_size: &[f64]| by_size.iter().map(|&groups| (groups, groups)).collect();
        let by_gem: Vec<Vec<(f64, f64)>> = match self.wins {
            Wins::Connected { width, lines } => self
                .connected_groups(width, lines, largest)
                .iter()
                .map(|by_size| one_way_each(by_size))
                .collect(),
            Wins::Anywhere => gems()
                .map(|gem| one_way_each(&counted::expected_groups(level.rows(), own(gem), wild)))
                .collect(),
            Wins::Ways => {
                gems().map(|gem| runs::expected_ways(level.rows(), own(gem), wild)).collect()
            }
            Wins::Paylines => {
                let wins = runs::expected_line_wins(level, &self.chances);
                gems().map(|gem| one_way_each(&wins[gem.index()])).collect()
            }
        };
        let paying = gems().zip(by_gem).map(|(gem, by_size)| (gem, level.min_group(), by_size));
        let scatter = self.clearing_scatter().map(|gem| {
            (gem, 1, one_way_each(&counted::expected_groups(level.rows(), own(gem), &no_wilds)))
        });
        let terms = paying.chain(scatter).flat_map(|(gem, least, by_size)| {
            let sizes = by_size.into_iter().enumerate().skip(least);
            sizes.map(move |(size, (groups, ways))| Term { gem, size, groups, ways })
        });
        terms.collect()
    }

    /// By paying gem, then by size.
    fn connected_groups(&self, width: usize, lines: usize, largest: usize) -> Vec<Vec<f64>> {
        let counter = PartCounter::new(width, lines);
        let wilds = self.wild_chances().map(|wild| self.in_sweep_order(wild));
        let count = |own: &[f64]| match &wilds {
            None => counter.expected_parts(own, own, largest),
            Some(wilds) => {
                let either: Vec<_> = own.iter().zip(wilds).map(|(own, wild)| own + wild).collect();
                let [all, wilds_alone] =
                    [&either, wilds].map(|inside| counter.expected_parts(inside, &either, largest));
                all.iter().zip(wilds_alone).map(|(all, alone)| (all - alone).max(0.0)).collect()
            }
        };
        let mut counted: Vec<(&[f64], Vec<f64>)> = Vec::new();
        for (gem, _) in self.level.paying_gems() {
            let own = &self.chances[gem.index()][..];
            let alike = counted.iter().find(|(chances, _)| *chances == own);
            let by_size = alike
                .map_or_else(|| count(&self.in_sweep_order(own)), |(_, by_size)| by_size.clone());
            counted.push((own, by_size));
        }
        counted.into_iter().map(|(_, by_size)| by_size).collect()
    }

    /// Chances by column as chances by cell, in lines along the board's short side.
    fn in_sweep_order(&self, by_column: &[f64]) -> Vec<f64> {
        let Grid { columns, rows } = self.level.grid();
        let column = |cell| if columns <= rows { cell % columns } else { cell / rows };
        (0..columns * rows).map(|cell| by_column[column(cell)]).collect()
    }

    fn miss_probability(&self) -> Result<f64, &'static str> {
        let (grid, palette) = (self.level.grid(), Palette::new(self.level, &self.chances)?);
        let miss = match self.wins {
            Wins::Connected { width, lines } => {
                let colours = self.sweep_colours()?;
                misses::miss_probability(width, lines, &colours)
                    .or_else(|| clusters::miss_probability(width, lines, &colours))
            }
            Wins::Anywhere => counted::miss_probability(grid, &palette),
            Wins::Ways => runs::ways_miss_probability(grid, &palette),
            Wins::Paylines => {
                runs::paylines_miss_probability(grid, &palette, self.level.paylines())
            }
        };
        miss.ok_or(TOO_MANY_STATES)
    }

    /// The colours for the chance of a miss with connected groups.
    pub(super) fn sweep_colours(&self) -> Result<Vec<Colour>, &'static str> {
        if self.wild_chances().is_some() {
            return Err("wilds join the groups of different gems");
        }
        let Palette { colours, scatter, .. } = Palette::new(self.level, &self.chances)?;
        if scatter.is_some() {
            return Err("a scatter pays on the same board as connected groups");
        }
        let by_cell =
            |colour: Colour| Colour { chances: self.in_sweep_order(&colour.chances), ..colour };
        Ok(colours.into_iter().map(by_cell).collect())
    }

    fn cap_may_bind(&self) -> bool {
        self.most_for_a_drop() > self.rules.max_pay().0
    }

    /// A simple bound on a first drop's pay.
    fn most_for_a_drop(&self) -> u64 {
        let (level, cells) = (self.level, self.level.grid().cell_count());
        let wild = self.wild_chances();
        let gems = level.paying_gems().map(|(gem, _)| gem);
        // Every way of a gem is counted, and on a payline wilds may stand for one that is never drawn.
        let most_for = |gem, ways_a_column: u64| {
            let pay = |size| {
                self.price(gem, size).saturating_mul(ways_a_column.saturating_pow(size as u32))
            };
            (level.min_group()..=level.largest_group()).map(pay).max().unwrap_or(0)
        };
        let drawn: Vec<_> = gems.clone().filter(|&gem| level.can_draw(gem)).collect();
        let sum = |pays: &mut dyn Iterator<Item = u64>| pays.fold(0, u64::saturating_add);
        let groups = match self.wins {
            // Wilds let every gem use the same cells.
            Wins::Connected { .. } if wild.is_some() => {
                sum(&mut drawn.chunks(1).map(|gem| self.most_for_disjoint_groups(gem)))
            }
            Wins::Connected { .. } => self.most_for_disjoint_groups(&drawn),
            Wins::Anywhere => {
                let one_each = sum(&mut drawn.iter().map(|&gem| most_for(gem, 1)));
                if wild.is_some() {
                    one_each
                } else {
                    one_each.min(self.most_for_disjoint_groups(&drawn))
                }
            }
            Wins::Ways => {
                let mut pays = drawn.iter().map(|&gem| most_for(gem, level.rows() as u64));
                // The gems share the cells of a column that has no wilds, and so share the ways.
                let shares_ways = wild.is_none_or(|wild| wild[..level.min_group()].contains(&0.0));
                if shares_ways { pays.max().unwrap_or(0) } else { sum(&mut pays) }
            }
            Wins::Paylines => {
                gems.map(|gem| most_for(gem, 1)).max().unwrap_or(0) * level.paylines().len() as u64
            }
        };
        let scatter = self
            .clearing_scatter()
            .and_then(|gem| (1..=cells).map(|count| self.price(gem, count)).max());
        groups.saturating_add(scatter.unwrap_or(0))
    }

    /// The best pay for any way of cutting the board's cells into groups of these gems.
    fn most_for_disjoint_groups(&self, gems: &[Gem]) -> u64 {
        let (least, cells) = (self.level.min_group(), self.level.grid().cell_count());
        let best_gem = |size| gems.iter().map(|&gem| self.price(gem, size)).max().unwrap_or(0);
        let by_size: Vec<_> = (least..=cells).map(best_gem).collect();
        let mut best = vec![0; cells + 1];
        for used in least..=cells {
            let with_size = |size| best[used - size] + by_size[size - least];
            best[used] = (least..=used).map(with_size).fold(best[used - 1], u64::max);
        }
        best[cells]
    }
}
