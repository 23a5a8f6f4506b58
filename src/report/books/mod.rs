//! Stake Engine's publish format: for each bet mode a book of events for each round, and a table of
//! the books' weights.

mod events;
pub(crate) mod limits;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::path::Path;
use std::sync::atomic::Ordering;

use rayon::prelude::*;
use serde_json::json;

use crate::game::fair::Nonce;
use crate::game::round::Resolver;
use crate::game::rules::Level;
use crate::math::books::{Selection, Weighting};
use crate::math::estimate::{STAKE, cost};
use crate::math::run::RunControl;

pub(crate) const INDEX_FILE: &str = "index.json";

/// A level under the name that its files carry.
pub(crate) struct Mode<'a> {
    pub name: String,
    pub level: &'a Level,
}

/// The files of the export in this folder, as its index names them.
pub(crate) fn exported_files(folder: &Path) -> Vec<String> {
    let index = std::fs::read(folder.join(INDEX_FILE)).unwrap_or_default();
    let index: serde_json::Value = serde_json::from_slice(&index).unwrap_or_default();
    let Some(modes) = index["modes"].as_array() else { return Vec::new() };
    let names = modes.iter().flat_map(|mode| ["events", "weights"].map(|key| mode[key].as_str()));
    names.flatten().chain([INDEX_FILE]).map(Into::into).collect()
}

/// A level keeps its name if that is plain and its own in any case. Otherwise the first is `base`,
/// and the others go by their numbers.
pub(crate) fn modes(levels: &[Level]) -> Vec<Mode<'_>> {
    let mut modes: Vec<Mode<'_>> = Vec::new();
    for level in levels {
        let own = level.name().map(|name| name.to_lowercase().replace([' ', '-'], "_"));
        let own = own.filter(|name| name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_'));
        let numbered = (0..).map(|taken| format!("level{}{}", level.number(), "_".repeat(taken)));
        let mut names =
            own.into_iter().chain(modes.is_empty().then(|| "base".into())).chain(numbered);
        let name = names.find(|name| modes.iter().all(|mode| mode.name != *name));
        modes.push(Mode { name: name.unwrap_or_default(), level });
    }
    modes
}

pub(crate) fn index(modes: &[Mode<'_>]) -> String {
    let entry = |mode: &Mode<'_>| json!({"name": mode.name, "cost": cost(mode.level), "events": mode.books_file(), "weights": mode.table_file()});
    json!({"modes": modes.iter().map(entry).collect::<Vec<_>>()}).to_string()
}

impl Mode<'_> {
    pub fn books_file(&self) -> String {
        format!("books_{}.jsonl.zst", self.name)
    }

    fn table_file(&self) -> String {
        format!("lookUpTable_{}_0.csv", self.name)
    }

    /// Writes the books, then the table whose weights give them this RTP.
    pub fn write(
        &self,
        folder: &Path,
        resolver: &Resolver<'_>,
        selection: &Selection,
        rtp: f64,
        control: &RunControl,
    ) -> io::Result<Weighting> {
        let mut books = zstd::Encoder::new(File::create(folder.join(self.books_file()))?, 3)?;
        // The pays wait in a file until the weights are known, so memory does not grow with the books.
        let mut pays = BufWriter::new(tempfile::tempfile_in(folder)?);
        let (mut counts, mut numbered) =
            (BTreeMap::new(), selection.nonces().flat_map(Nonce::new).zip(1..));
        while !control.is_stopped() {
            let chunk: Vec<_> = numbered.by_ref().take(512).collect();
            if chunk.is_empty() {
                break;
            }
            let lines = chunk.par_iter().map(|&(nonce, id)| {
                let round = resolver.round(nonce);
                Ok((round.pay.0, events::book(resolver.rules, id, &round)?))
            });
            for (pay, line) in lines.collect::<io::Result<Vec<_>>>()? {
                books.write_all(&line)?;
                pays.write_all(&pay.to_le_bytes())?;
                *counts.entry(pay).or_default() += 1;
            }
            control.rounds_played.fetch_add(chunk.len() as u64, Ordering::Relaxed);
        }
        books.finish()?.sync_all()?;

        let weighting = selection.weigh(&counts, rtp * cost(self.level) * STAKE);
        let mut pays = BufReader::new(pays.into_inner()?);
        pays.rewind()?;
        let mut table = BufWriter::new(File::create(folder.join(self.table_file()))?);
        for id in 1..=counts.values().sum::<u64>() {
            let mut bytes = [0; 8];
            pays.read_exact(&mut bytes)?;
            let pay = u64::from_le_bytes(bytes);
            writeln!(table, "{id},{},{pay}", weighting.of(pay))?;
        }
        table.into_inner()?.sync_all()?;
        Ok(weighting)
    }
}
