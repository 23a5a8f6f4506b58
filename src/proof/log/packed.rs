//! One round as bits: its level, elimination history, big matrix and any prize (rule 5.6).
//!
//! Lists end with a 0 bit rather than start with a count, so a short input cannot claim a long list.

use std::io;

use bitstream_io::{BitRead, BitReader, BitWrite, BitWriter, LittleEndian};

use crate::game::board::{Cells, Gem, Matrix};
use crate::game::fair::Nonce;
use crate::game::round::cascade::History;
use crate::game::round::{Round, Swap};
use crate::game::rules::{Level, Rules};
use crate::game::session::PlayedRound;

const LEVEL_BITS: u32 = 4;
const CELL_BITS: u32 = 8;
const PRIZE_BITS: u32 = 8;

fn gem_bits(level: &Level) -> u32 {
    level.gems().len().next_power_of_two().ilog2()
}

/// How many bits of each word of a `Cells` are on the board.
fn cell_bits(level: &Level) -> [u32; 4] {
    [0, 64, 128, 192].map(|first| level.grid().cell_count().saturating_sub(first).min(64) as u32)
}

/// Fails only for a round of other rules.
pub(crate) fn pack(rules: &Rules, played: &PlayedRound) -> io::Result<Vec<u8>> {
    let round = &played.round;
    let level = rules.level(round.level).map_err(io::Error::other)?;
    let (gem_bits, cell_bits) = (gem_bits(level), cell_bits(level));
    let mut bits = BitWriter::endian(Vec::with_capacity(64), LittleEndian);
    bits.write_var(LEVEL_BITS, round.level - 1)?;

    for step in &round.steps {
        bits.write_bit(true)?;
        if level.moves().is_some() {
            bits.write_bit(step.swap.is_some())?;
        }
        if let Some(swap) = step.swap {
            bits.write_var(CELL_BITS, swap.cells()[0].number() as u8)?;
            bits.write_bit(swap.is_upward())?;
        }
        for (index, group) in step.groups.iter().enumerate() {
            bits.write_var(gem_bits, group.gem.index() as u8)?;
            for (count, word) in cell_bits.into_iter().zip(group.cells.words()) {
                bits.write_var(count, word)?;
            }
            bits.write_bit(index + 1 < step.groups.len())?;
        }
    }
    bits.write_bit(false)?;

    for (index, row) in round.matrix.rows().enumerate() {
        if index >= level.rows() {
            bits.write_bit(true)?;
        }
        let gems = row.iter().rev().fold(0, |gems, gem| gems << gem_bits | gem.index() as u64);
        bits.write_var(gem_bits * row.len() as u32, gems)?;
    }
    bits.write_bit(false)?;

    bits.write_bit(played.bonus.is_some())?;
    if let Some(bonus) = played.bonus {
        bits.write_var(PRIZE_BITS, (bonus.prize - 1) as u8)?;
    }
    bits.byte_align()?;
    Ok(bits.into_writer())
}

/// Gives the round and the index of its prize. The error completes the sentence "round n ...".
pub(crate) fn unpack(
    rules: &Rules,
    nonce: Nonce,
    bytes: &[u8],
) -> Result<(Round, Option<usize>), &'static str> {
    let mut bits = Bits(BitReader::endian(bytes, LittleEndian));
    let level = rules
        .level(bits.number(LEVEL_BITS)? as u8 + 1)
        .or(Err("is on a level that the game lacks"))?;
    let (gem_bits, cell_bits) = (gem_bits(level), cell_bits(level));
    let gem = |index: u64| {
        let known = (index as usize) < level.gems().len();
        known.then(|| Gem::from_index(index as usize)).ok_or("has a gem that its level lacks")
    };

    let mut history = History::new(rules, level);
    let mut steps = 0;
    while bits.flag()? {
        if history.cap_reached().is_some() {
            return Err("goes on after reaching a cap");
        }
        if level.moves().is_some() && bits.flag()? {
            let swap =
                Swap::from_cell(level.grid(), bits.number(CELL_BITS)? as usize, bits.flag()?);
            history.begin_move(swap.ok_or("has a swap that leaves the board")?);
        }
        if level.moves().is_some_and(|most| !(1..=most).contains(&history.moves)) {
            return Err("has a step before its first move, or too many moves");
        }
        let mut groups = Vec::new();
        while groups.is_empty() || bits.flag()? {
            let gem = gem(bits.number(gem_bits)?)?;
            let mut words = [0; 4];
            for (word, count) in words.iter_mut().zip(cell_bits) {
                *word = bits.number(count)?;
            }
            if words == [0; 4] || groups.len() == level.grid().cell_count() {
                return Err("has an empty group, or more groups than cells");
            }
            groups.push((gem, Cells::from_words(words)));
        }
        history.record(groups);
        steps += 1;
    }

    let mut gems = Vec::with_capacity(2 * level.grid().cell_count());
    while gems.len() < level.grid().cell_count() || bits.flag()? {
        if gems.len() == level.grid().cell_count() * (steps + 1) {
            return Err("has more rows than its steps could draw");
        }
        let row = bits.number(gem_bits * level.columns() as u32)?;
        for column in 0..level.columns() as u32 {
            gems.push(gem(row >> (column * gem_bits) & ((1 << gem_bits) - 1))?);
        }
    }

    let prize = if bits.flag()? { Some(bits.number(PRIZE_BITS)? as usize) } else { None };
    if prize.is_some_and(|index| index >= rules.bonus().map_or(0, |bonus| bonus.pays.len())) {
        return Err("has a bonus prize that the game lacks");
    }
    bits.finish()?;
    Ok((history.into_round(nonce, Matrix::new(level.columns(), gems)), prize))
}

struct Bits<'a>(BitReader<&'a [u8], LittleEndian>);

impl Bits<'_> {
    fn number(&mut self, count: u32) -> Result<u64, &'static str> {
        if count == 0 { Ok(0) } else { self.0.read_var(count).or(Err("ends too early")) }
    }

    fn flag(&mut self) -> Result<bool, &'static str> {
        self.0.read_bit().or(Err("ends too early"))
    }

    fn finish(mut self) -> Result<(), &'static str> {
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
