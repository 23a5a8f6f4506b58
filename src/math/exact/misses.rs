//! The chance that a board has no paying group, by a transfer matrix over all gems at once.
//!
//! A state is the frontier's colours, and its pieces: which cells are connected, and how large each
//! piece has grown. How pieces change depends only on whether the next cell matches its neighbours.
//! So each colouring holds a dense vector over pieces, and a move is a table lookup for each entry.
//! The whole sweep is planned first, which tells its cost before any of it is spent.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::colours::Colour;

/// Two steps' vectors take 8 bytes an entry.
const MOST_ENTRIES: usize = 190_000_000;
const MOST_LOOKUPS: usize = 12_000_000_000;
const MOST_PLANNED_MOVES: usize = 14_000_000;

/// The colour of a cell off the board, or of one that no later cell touches.
const NO_COLOUR: u8 = u8::MAX;
const PAYS: u32 = u32::MAX;

type Colouring = [u8; 8];

/// For each frontier cell, the first cell of its piece and the piece's size.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Pieces {
    first: [u8; 8],
    size: [u8; 8],
}

/// One cell's moves into each of the next colourings, and that colouring's number of entries.
struct Step {
    arrivals: Vec<(usize, Vec<Move>)>,
    /// For each kind of move, where each entry goes, or `PAYS`.
    tables: Vec<Vec<u32>>,
}

struct Move {
    from: u32,
    table: u32,
    chance: f64,
}

/// Gives things numbers in the order in which they are first seen.
struct Numbering<T> {
    listed: Vec<T>,
    numbers: FxHashMap<T, u32>,
}

impl<T> Default for Numbering<T> {
    fn default() -> Self {
        Self { listed: Vec::new(), numbers: FxHashMap::default() }
    }
}

impl<T: Copy + Eq + std::hash::Hash> Numbering<T> {
    fn number(&mut self, item: T) -> u32 {
        *self.numbers.entry(item).or_insert_with(|| {
            self.listed.push(item);
            self.listed.len() as u32 - 1
        })
    }
}

/// The colours' chances are by cell, in the order of the sweep. `None` if it would cost too much.
pub(super) fn miss_probability(width: usize, lines: usize, colours: &[Colour]) -> Option<f64> {
    let steps = plan(width, lines, colours)?;
    let mut sums = vec![vec![1.0]];
    for step in steps {
        let gather = |(entries, moves): &(usize, Vec<Move>)| {
            let mut next = vec![0.0; *entries];
            for Move { from, table, chance } in moves {
                for (&to, sum) in step.tables[*table as usize].iter().zip(&sums[*from as usize]) {
                    if let Some(next) = next.get_mut(to as usize) {
                        *next += chance * sum;
                    }
                }
            }
            next
        };
        sums = step.arrivals.par_iter().map(gather).collect();
    }
    Some(sums.iter().flatten().sum())
}

/// `None` if it would cost too much.
fn plan(width: usize, lines: usize, colours: &[Colour]) -> Option<Vec<Step>> {
    let cells = width * lines;
    // A colour's class is the first colour with its chances and size. Swapping those changes nothing.
    let class_of =
        |colour: &Colour| colours.iter().take_while(|&other| other != colour).count() as u8;
    let classes: Vec<_> = colours.iter().map(class_of).collect();
    let mut colourings = vec![[NO_COLOUR; 8]];
    // Colourings whose neighbours match in the same places share a list of pieces.
    let mut pieces = FxHashMap::from_iter([(
        pattern(colourings[0]),
        vec![Pieces::new([0, 1, 2, 3, 4, 5, 6, 7], [0; 8])],
    )]);
    let (mut steps, mut lookups, mut planned) = (Vec::new(), 0, 0);
    for cell in 0..cells {
        let place = cell % width;
        let forgotten = (cell + width >= cells && place > 0).then(|| place - 1);
        let (mut next_colourings, mut kinds) = (Numbering::default(), Numbering::default());
        let mut arrivals: Vec<Vec<Move>> = Vec::new();
        let mut entries = 0;
        for (from, &colouring) in colourings.iter().enumerate() {
            let length = pieces[&pattern(colouring)].len();
            entries += length;
            for (colour, index) in
                colours.iter().zip(0..).filter(|(colour, _)| colour.chances[cell] > 0.0)
            {
                let matches =
                    |place: usize| colour.pays_from.is_some() && colouring[place] == index;
                let joins = [place > 0 && matches(place - 1), matches(place)];
                let mut next = colouring;
                next[place] = index;
                forgotten.inspect(|&place| next[place] = NO_COLOUR);
                let next = renamed_in_order(next, &classes);
                let table =
                    kinds.number((pattern(colouring), pattern(next), joins, colour.pays_from));
                let to = next_colourings.number(next) as usize;
                arrivals.resize_with(arrivals.len().max(to + 1), Vec::new);
                arrivals[to].push(Move { from: from as u32, table, chance: colour.chances[cell] });
                (lookups, planned) = (lookups + length, planned + 1);
            }
        }

        let mut next_pieces: FxHashMap<u8, Numbering<Pieces>> = FxHashMap::default();
        let mut tables = Vec::new();
        for (before, after, joins, pays_from) in kinds.listed {
            let numbering = next_pieces.entry(after).or_default();
            let moved = pieces[&before]
                .iter()
                .map(|pieces| pieces.with_cell(place, joins, pays_from, forgotten));
            tables
                .push(moved.map(|next| next.map_or(PAYS, |next| numbering.number(next))).collect());
            planned += pieces[&before].len();
        }
        pieces = next_pieces
            .into_iter()
            .map(|(pattern, numbering)| (pattern, numbering.listed))
            .collect();
        colourings = next_colourings.listed;
        let lengths = colourings.iter().map(|&colouring| pieces[&pattern(colouring)].len());
        entries += lengths.clone().sum::<usize>();
        if entries > MOST_ENTRIES
            || lookups > MOST_LOOKUPS
            || planned + colourings.len() * colours.len() > MOST_PLANNED_MOVES
        {
            return None;
        }
        steps.push(Step { arrivals: lengths.zip(arrivals).collect(), tables });
    }
    Some(steps)
}

/// A bit for each pair of neighbours with the same colour.
fn pattern(colouring: Colouring) -> u8 {
    colouring.windows(2).fold(0, |bits, pair| bits << 1 | u8::from(pair[0] == pair[1]))
}

/// Renames the colours of each class in the order in which they appear.
fn renamed_in_order(colouring: Colouring, classes: &[u8]) -> Colouring {
    let (mut renamed, mut taken) = ([NO_COLOUR; 16], 0_u16);
    colouring.map(|old| {
        let Some(&class) = classes.get(usize::from(old)) else { return NO_COLOUR };
        if renamed[usize::from(old)] == NO_COLOUR {
            let is_free =
                |&other: &u8| classes[usize::from(other)] == class && taken >> other & 1 == 0;
            let new = (class..classes.len() as u8).find(is_free).unwrap_or(old);
            (renamed[usize::from(old)], taken) = (new, taken | 1 << new);
        }
        renamed[usize::from(old)]
    })
}

impl Pieces {
    /// Cells with equal `marks` are one piece.
    fn new(marks: [u8; 8], size: [u8; 8]) -> Self {
        Self {
            first: marks.map(|mark| marks.iter().take_while(|&&other| other != mark).count() as u8),
            size,
        }
    }

    /// Places a cell that `joins` its left and lower neighbours or not. `None` if its piece now pays.
    fn with_cell(
        self,
        place: usize,
        joins: [bool; 2],
        pays_from: Option<usize>,
        forgotten: Option<usize>,
    ) -> Option<Self> {
        let Self { first: mut marks, size: mut sizes } = self;
        let left = joins[0].then(|| self.first[place - 1]);
        let below = joins[1].then(|| self.first[place]).filter(|&below| Some(below) != left);
        let size = 1 + [left, below]
            .iter()
            .flatten()
            .map(|&first| self.size[usize::from(first)])
            .sum::<u8>();
        if pays_from.is_some_and(|least| usize::from(size) >= least) {
            return None;
        }
        for cell in
            (0..8).filter(|&cell| cell == place || [left, below].contains(&Some(self.first[cell])))
        {
            (marks[cell], sizes[cell]) = (8, size);
        }
        if let Some(cell) = forgotten {
            (marks[cell], sizes[cell]) = (9, 0);
        }
        Some(Self::new(marks, sizes))
    }
}
