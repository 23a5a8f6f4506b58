//! Imports what lies along the reels: strips, counts to lay out as strips, and paylines.

use rand_chacha::ChaCha20Rng;
use rand_chacha::rand_core::SeedableRng;

use super::Import;
use super::lay_out::{Stock, lay_out};
use super::workbook::Part;
use crate::authoring::TextReader;
use crate::authoring::edit::Key;
use crate::authoring::sheets::Sheet;
use crate::authoring::sheets::strips::StripsOf;
use crate::authoring::sheets::table::index_of;
use crate::authoring::write::{lines, list, quoted};
use crate::input::limits::MAX_STRIP_STOPS;
use crate::input::text::{FileFault, counted, excerpt, suggestion};

/// How counts become strips.
pub(crate) struct Spacing<'a> {
    /// Gems, each with the length of its runs.
    pub stacks: &'a [(String, usize)],
    /// Gems, each with the stops in which there is at most one.
    pub apart: &'a [(String, usize)],
    pub seed: u64,
}

impl Import {
    pub(super) fn strips(
        &mut self,
        part: Part,
        sheet: &Sheet,
        reader: &TextReader,
    ) -> Result<String, FileFault> {
        for cell in &sheet.cells {
            if self.role_for(&cell.text).is_some() {
                self.gem(&cell.text, reader);
            }
        }
        let count = if matches!(part, Part::SideReel(_)) { 1 } else { self.grid.columns };
        // No cell is empty, so no cell means a gem without an ID.
        let (names, ids): (_, Vec<_>) =
            (self.names(), self.gems.iter().map(|gem| gem.id.as_deref().unwrap_or("\0")).collect());
        let fitting = |names: &[&str]| {
            sheet.cells.iter().filter(|cell| index_of(names, &cell.text).is_some()).count()
        };
        let (names, kind) =
            if fitting(&ids) > fitting(&names) && fitting(&names) < sheet.cells.len() / 2 {
                (&ids, "gem's ID")
            } else {
                (&names, "gem")
            };
        let strips = StripsOf { names, kind, count }.read(sheet, reader).map_err(|mut fault| {
            if fault.cause.contains(" gem") {
                fault.remedy += "; a gem without pays needs a role, such as --role W=wild, and IDs need --pays with a column of them";
            }
            fault
        })?;
        self.set_strips(part, &strips)
    }

    /// `set` is the index of the reel set.
    pub fn counts(
        &mut self,
        set: usize,
        sheet: &Sheet,
        spacing: &Spacing<'_>,
        reader: &TextReader,
    ) -> Result<String, FileFault> {
        let (listed, names) = (self.read_weights(sheet, reader)?, self.names());
        if let Some((typed, _)) = spacing
            .stacks
            .iter()
            .chain(spacing.apart)
            .find(|(typed, _)| index_of(&names, typed).is_none())
        {
            let remedy = suggestion(typed, names, "its gems").unwrap_or_default();
            return Err(FileFault::new(
                None,
                format!("--stack or --apart names `{}`, which the level lacks", excerpt(typed)),
                remedy,
            ));
        }
        let asked = |list: &[(String, usize)], gem| {
            list.iter()
                .rfind(|(typed, _)| index_of(&names, typed) == Some(gem))
                .map(|&(_, stops)| stops)
        };
        let mut random = ChaCha20Rng::seed_from_u64(spacing.seed);
        let strip = |reel: usize| {
            let fault = |cause: String, remedy: &str| {
                FileFault::new(None, format!("on reel {}, {cause}", reel + 1), remedy)
            };
            let stocks = listed.iter().map(|(gem, [counts, _])| {
                let count = counts[reel % counts.len()]
                    .whole()
                    .filter(|&count| count <= MAX_STRIP_STOPS as u128)?
                    as usize;
                Some(Stock {
                    name: names[*gem],
                    count,
                    stack: asked(spacing.stacks, *gem),
                    apart: asked(spacing.apart, *gem),
                })
            });
            let stocks = stocks.collect::<Option<Vec<_>>>().filter(|stocks| {
                (1..=MAX_STRIP_STOPS).contains(&stocks.iter().map(|it| it.count).sum())
            });
            let stocks = stocks.ok_or_else(|| {
                fault(
                    "the counts make no strip".into(),
                    "give whole numbers that add up to 4,096 at most",
                )
            })?;
            let stops = lay_out(&stocks, &mut random)
                .map_err(|cause| fault(cause, "change the counts, --stack or --apart"))?;
            Ok(stops.into_iter().map(|stock| listed[stock].0 as u8 + 1).collect())
        };
        let strips: Vec<_> = (0..self.grid.columns).map(strip).collect::<Result<_, FileFault>>()?;
        Ok(format!("counts, and laid out {}", self.set_strips(Part::Strips(set), &strips)?))
    }

    fn set_strips(&mut self, part: Part, strips: &[Vec<u8>]) -> Result<String, FileFault> {
        let (key, index, inner) = match part {
            Part::SideReel(reel) => ("side_reel", reel, "strip"),
            Part::Refills(set) => ("reels", set, "refill_strips"),
            Part::Strips(set) => ("reels", set, "strips"),
            Part::Pays | Part::Weights | Part::Paylines => unreachable!("{part} are no strips"),
        };
        let named = strips.iter().map(|strip| {
            list(strip.iter().map(|&gem| quoted(&self.gems[usize::from(gem) - 1].name)))
        });
        let toml = if key == "reels" { lines(named) } else { named.collect() };
        self.file.set_in_entry(Key::Section(self.section, key), index, inner, &toml).ok_or_else(
            || {
                FileFault::new(
                    None,
                    format!("the level has nothing to put {part} after"),
                    "import the sets in order",
                )
            },
        )?;
        for gem in self.gems.iter().filter(|_| key == "reels") {
            ["weight", "refill_weight"]
                .into_iter()
                .for_each(|key| self.file.remove(Key::Gem(self.section, &gem.name, key)));
        }
        let lengths: Vec<_> = strips.iter().map(|strip| strip.len().to_string()).collect();
        Ok(format!("strips of {} stops", lengths.join(", ")))
    }

    /// A row for each line, which gives its row on each reel. The top row is 1, or 0 if any is.
    pub(super) fn paylines(
        &mut self,
        sheet: &Sheet,
        reader: &TextReader,
    ) -> Result<String, FileFault> {
        let rows: Vec<_> = (0..=self.grid.rows).map(|row| row.to_string()).collect();
        let names: Vec<_> = rows.iter().map(String::as_str).collect();
        let reels = StripsOf { names: &names, kind: "row", count: self.grid.columns }
            .read(sheet, reader)?;
        if reels.iter().any(|reel| reel.len() != reels[0].len()) {
            return Err(FileFault::new(
                None,
                "the last line does not cross every reel",
                "give each line a row on each reel",
            ));
        }
        let top =
            u8::from(!reels.iter().flatten().any(|&number| names[usize::from(number) - 1] == "0"));
        let line = |line: usize| list(reels.iter().map(|reel| reel[line] - top));
        self.file.set_before_gems(self.section, "paylines", &lines((0..reels[0].len()).map(line)));
        Ok(format!("{}, with row {top} at the top", counted(reels[0].len() as u64, "payline")))
    }
}
