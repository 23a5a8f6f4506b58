//! One round as bits: its level, each spin's history and big matrix, and any prize (rule 5.6).
//!
//! Lists end with a 0 bit rather than start with a count, so a short input cannot claim a long list.

use std::io;

use bitstream_io::{BitRead, BitReader, BitWrite, BitWriter, LittleEndian};

use super::on_board;
use crate::game::board::{Cell, Cells, Gem, Matrix};
use crate::game::fair::Nonce;
use crate::game::round::{MultiplierGem, Round, Spin, Swap};
use crate::game::rules::{Factors, GemSource, Level, Moment, Reels, Rules, Stops, Strip};
use crate::game::score::{Scorer, SpinEnd};
use crate::game::session::PlayedRound;
use crate::game::spin::BoardRecord;
use crate::input::limits::{MAX_PACKED_ROUND_BYTES, MAX_STEPS};

const LEVEL_BITS: u32 = 4;
const CELL_BITS: u32 = 8;
const PRIZE_BITS: u32 = 8;
const REEL_SET_BITS: u32 = 4;
const STOP_BITS: u32 = 12;
const FACTOR_BITS: u32 = 14;
/// Gems are written and read this many at a time, which fit in 64 bits.
const GEMS_A_NUMBER: usize = 10;

pub(super) const PAST_A_CAP: &str = "goes on after reaching a cap";

/// Why bits are not a packed round.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Malformed {
    /// The free spin at fault, from 1.
    pub spin: Option<usize>,
    /// It completes the sentence "round n ...".
    pub cause: &'static str,
}

impl From<&'static str> for Malformed {
    fn from(cause: &'static str) -> Self {
        Self { spin: None, cause }
    }
}

fn gem_bits(level: &Level) -> u32 {
    choice_bits(level.gems().len())
}

/// The bits of a choice among so many options.
pub(super) fn choice_bits(options: usize) -> u32 {
    options.next_power_of_two().ilog2()
}

/// Whether a step can be without groups.
fn settles(level: &Level) -> bool {
    level.effects_on(Moment::Settle).next().is_some()
}

/// How many bits of each word of a `Cells` are on the board.
fn cell_bits(level: &Level) -> [u32; 4] {
    let from = |first| level.grid().cell_count().saturating_sub(first).min(64) as u32;
    [from(0), from(64), from(128), from(192)]
}

type Writer = BitWriter<Vec<u8>, LittleEndian>;

/// Fails for a round of other rules, and for one too long for a log.
pub(crate) fn pack(rules: &Rules, played: &PlayedRound) -> io::Result<Vec<u8>> {
    pack_round(rules, &played.round, played.bonus.map(|bonus| bonus.prize - 1))
}

/// The same for a round and the index of its prize. It is the inverse of `unpack`.
pub(crate) fn pack_round(
    rules: &Rules,
    round: &Round,
    prize: Option<usize>,
) -> io::Result<Vec<u8>> {
    let level = rules.level(round.level).map_err(io::Error::other)?;
    let mut bits = BitWriter::endian(Vec::with_capacity(64), LittleEndian);
    bits.write_var(LEVEL_BITS, round.level - 1)?;

    pack_spin(&mut bits, level, &round.paid_spin)?;
    if let Some(feature) = rules.feature_of(level) {
        for spin in &round.free_spins {
            bits.write_bit(true)?;
            pack_spin(&mut bits, feature, spin)?;
        }
        bits.write_bit(false)?;
    }

    bits.write_bit(prize.is_some())?;
    if let Some(prize) = prize {
        bits.write_var(PRIZE_BITS, prize as u8)?;
    }
    bits.byte_align()?;
    let bytes = Some(bits.into_writer()).filter(|bytes| bytes.len() <= MAX_PACKED_ROUND_BYTES);
    bytes.ok_or_else(|| {
        io::Error::other("the round's effects made more choices than a log can hold")
    })
}

fn pack_spin(bits: &mut Writer, level: &Level, spin: &Spin) -> io::Result<()> {
    let (gem_bits, cell_bits) = (gem_bits(level), cell_bits(level));
    let pack_cells = |bits: &mut Writer, cells: Cells| {
        let words = cells.words();
        (0..words.len())
            .take_while(|&index| cell_bits[index] > 0)
            .try_for_each(|index| bits.write_var(cell_bits[index], words[index]))
    };

    match level.source() {
        GemSource::Weights(_) => {}
        GemSource::Reels(_) => {
            let stops =
                spin.stops.as_ref().ok_or_else(|| io::Error::other("the spin has no stops"))?;
            bits.write_var(REEL_SET_BITS, stops.set as u8)?;
            for &stop in stops.opening.iter().chain(&stops.refill) {
                bits.write_var(STOP_BITS, stop)?;
            }
        }
    }

    for step in &spin.steps {
        bits.write_bit(true)?;
        if level.moves().is_some() {
            bits.write_bit(step.swap.is_some())?;
        }
        if let Some(swap) = step.swap {
            bits.write_var(CELL_BITS, swap.cells()[0].number() as u8)?;
            bits.write_bit(swap.is_upward())?;
        }
        if settles(level) {
            bits.write_bit(!step.groups.is_empty())?;
        }
        for (index, group) in step.groups.iter().enumerate() {
            bits.write_var(gem_bits, group.gem.index() as u8)?;
            pack_cells(bits, group.cells)?;
            bits.write_bit(index + 1 < step.groups.len())?;
        }
    }
    bits.write_bit(false)?;

    for (index, row) in spin.matrix.rows().enumerate() {
        if index >= level.rows() {
            bits.write_bit(true)?;
        }
        for part in row.chunks(GEMS_A_NUMBER) {
            let gems = part.iter().rev().fold(0, |gems, gem| gems << gem_bits | gem.index() as u64);
            bits.write_var(gem_bits * part.len() as u32, gems)?;
        }
    }
    bits.write_bit(false)?;
    for choice in &spin.choices {
        bits.write_var(choice_bits(choice.options.into()), choice.option)?;
    }

    if level.multiplier_gem().is_some() {
        for gem in &spin.multiplier_gems {
            bits.write_bit(true)?;
            bits.write_var(CELL_BITS, gem.cell.number() as u8)?;
            bits.write_var(FACTOR_BITS, gem.factor)?;
        }
        bits.write_bit(false)?;
    }
    if level.counted_scatter().is_some() {
        bits.write_bit(spin.scatter.is_some())?;
        if let Some(scatter) = spin.scatter {
            pack_cells(bits, scatter.cells)?;
        }
    }
    Ok(())
}

/// The level that a packed round names, if the game has it.
pub(crate) fn packed_level<'a>(rules: &'a Rules, bytes: &[u8]) -> Option<&'a Level> {
    rules.level(bytes.first()? % (1 << LEVEL_BITS) + 1).ok()
}

/// Gives the round and the index of its prize.
pub(crate) fn unpack(
    rules: &Rules,
    nonce: Nonce,
    bytes: &[u8],
) -> Result<(Round, Option<usize>), Malformed> {
    let mut bits = Bits(BitReader::endian(bytes, LittleEndian));
    let level = rules
        .level(bits.number(LEVEL_BITS)? as u8 + 1)
        .or(Err("is on a level that the game lacks"))?;
    let mut scorer = Scorer::new(rules, level);
    bits.spin(&mut scorer)?;
    while rules.feature_of(level).is_some() {
        let spin = Some(scorer.spin());
        let in_spin = |cause| Malformed { spin, cause };
        match (bits.flag().map_err(in_spin)?, scorer.next_spin()) {
            (true, Some(_)) => bits.spin(&mut scorer).map_err(in_spin)?,
            (true, None) => return Err(in_spin("has a free spin that it did not win")),
            (false, Some(_)) => return Err(in_spin("lacks a free spin that it won")),
            (false, None) => break,
        }
    }

    let prize = if bits.flag()? { Some(bits.number(PRIZE_BITS)? as usize) } else { None };
    if prize.is_some_and(|index| index >= rules.bonus().map_or(0, |bonus| bonus.pays.len())) {
        return Err("has a bonus prize that the game lacks".into());
    }
    bits.finish()?;
    Ok((scorer.into_round(nonce), prize))
}

pub(super) struct Bits<'a>(BitReader<&'a [u8], LittleEndian>);

pub(super) type Read<T> = Result<T, &'static str>;

fn gem_of(level: &Level, index: u64) -> Read<Gem> {
    let known = (index as usize) < level.gems().len();
    known.then(|| Gem::from_index(index as usize)).ok_or("has a gem that its level lacks")
}

impl Bits<'_> {
    #[inline(always)]
    pub fn number(&mut self, count: u32) -> Read<u64> {
        if count == 0 { Ok(0) } else { self.0.read_var(count).or(Err("ends too early")) }
    }

    #[inline]
    fn flag(&mut self) -> Read<bool> {
        self.0.read_bit().or(Err("ends too early"))
    }

    fn cells(&mut self, level: &Level) -> Read<Cells> {
        let mut words = [0; 4];
        for (word, count) in words.iter_mut().zip(cell_bits(level)) {
            *word = self.number(count)?;
        }
        Ok(Cells::from_words(words))
    }

    /// Reads the scorer's current spin into it.
    fn spin(&mut self, scorer: &mut Scorer<'_>) -> Read<()> {
        let level = scorer.level();
        let stops = match level.source() {
            GemSource::Weights(_) => None,
            GemSource::Reels(reels) => Some(self.stops(reels)?),
        };
        // Where a step's pay depends on its board, the steps wait for the matrix.
        let (mut steps, mut waiting) = (0, Vec::new());
        while self.flag()? {
            if scorer.cap_reached().is_some() || steps == MAX_STEPS {
                return Err(PAST_A_CAP);
            }
            let groups = self.step(scorer)?;
            if level.replays_on_a_board() {
                waiting.push(groups);
            } else {
                scorer.score_step(groups, &[]);
            }
            steps += 1;
        }
        let matrix = self.matrix(level, steps)?;
        let board = match level.replays_on_a_board() {
            true => on_board::replay(waiting, &matrix, self, scorer)?,
            false => BoardRecord::default(),
        };
        let multiplier_gems = match level.multiplier_gem() {
            Some((_, values)) => self.multiplier_gems(level, values)?,
            None => Vec::new(),
        };
        let has_scatters = level.counted_scatter().is_some() && self.flag()?;
        let scatters = has_scatters.then(|| self.cells(level)).transpose()?;
        let spin = scorer.end_spin(SpinEnd { stops, matrix, multiplier_gems, scatters, board });
        if has_scatters && spin.scatter.is_none() {
            return Err("lists scatters that win nothing");
        }
        Ok(())
    }

    fn stops(&mut self, reels: &Reels) -> Read<Stops> {
        let index = self.number(REEL_SET_BITS)? as usize;
        let set = reels.sets.get(index).ok_or("has a reel set that its level lacks")?;
        let mut stop_each = |strips: &[Strip]| -> Read<Vec<u16>> {
            let stop = |strip: &Strip| {
                let stop = self.number(STOP_BITS)? as u16;
                (usize::from(stop) < strip.length())
                    .then_some(stop)
                    .ok_or("has a stop beyond its strip")
            };
            strips.iter().map(stop).collect()
        };
        let opening = stop_each(&set.strips)?;
        let refill = stop_each(set.refill_strips.as_deref().unwrap_or_default())?;
        Ok(Stops { set: index, opening, refill })
    }

    /// A step's groups. Its swap goes to the scorer.
    fn step(&mut self, scorer: &mut Scorer<'_>) -> Read<Vec<(Gem, Cells)>> {
        let level = scorer.level();
        if let Some(most) = level.moves() {
            if self.flag()? {
                let swap =
                    Swap::from_cell(level.grid(), self.number(CELL_BITS)? as usize, self.flag()?);
                scorer.begin_move(swap.ok_or("has a swap that leaves the board")?);
            }
            if !(1..=most).contains(&scorer.moves()) {
                return Err("has a step before its first move, or too many moves");
            }
        }
        if settles(level) && !self.flag()? {
            return Ok(Vec::new());
        }
        // Every payline can win at once, and a scatter too.
        let most_groups = level.grid().cell_count().max(level.paylines().len() + 1);
        let mut groups = Vec::new();
        while groups.is_empty() || self.flag()? {
            let gem = gem_of(level, self.number(gem_bits(level))?)?;
            let cells = self.cells(level)?;
            if cells.is_empty() || groups.len() == most_groups {
                return Err("has an empty group, or more groups than a board can have");
            }
            groups.push((gem, cells));
        }
        Ok(groups)
    }

    fn matrix(&mut self, level: &Level, steps: usize) -> Read<Matrix> {
        let (gem_bits, cell_count) = (gem_bits(level), level.columns() * level.rows());
        let mut gems = Vec::with_capacity(2 * cell_count);
        while gems.len() < cell_count || self.flag()? {
            if gems.len() == cell_count * (steps + 1) {
                return Err("has more rows than its steps could draw");
            }
            for first in (0..level.columns()).step_by(GEMS_A_NUMBER) {
                let count = GEMS_A_NUMBER.min(level.columns() - first) as u32;
                let part = self.number(gem_bits * count)?;
                for index in 0..count {
                    gems.push(gem_of(level, part >> (index * gem_bits) & ((1 << gem_bits) - 1))?);
                }
            }
        }
        Ok(Matrix::new(level.columns(), gems))
    }

    fn multiplier_gems(&mut self, level: &Level, values: &Factors) -> Read<Vec<MultiplierGem>> {
        let mut gems: Vec<MultiplierGem> = Vec::new();
        while self.flag()? {
            let cell = Cell::new(self.number(CELL_BITS)? as usize);
            let factor = self.number(FACTOR_BITS)? as u32;
            let is_in_order = gems.last().is_none_or(|last| last.cell < cell);
            if cell.number() >= level.grid().cell_count() || !is_in_order {
                return Err("has a multiplier gem off the board, or out of order");
            }
            if !values.factors.contains(&factor) {
                return Err("has a factor that its multiplier gem lacks");
            }
            gems.push(MultiplierGem { cell, factor });
        }
        Ok(gems)
    }

    fn finish(mut self) -> Read<()> {
        let mut stray = false;
        while !self.0.byte_aligned() {
            stray |= self.flag()?;
        }
        if stray || !self.0.into_reader().is_empty() {
            Err("has bits after its end")
        } else {
            Ok(())
        }
    }
}
