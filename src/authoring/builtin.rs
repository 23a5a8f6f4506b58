//! The games in `configs/`, built into the program.

use super::{TextReader, file, gem_number};
use crate::game::rules::{Rules, RulesError};

pub(crate) struct BuiltIn {
    pub name: &'static str,
    pub shows: &'static str,
    pub text: &'static str,
    /// The name and the text of each sheet that the rules file names.
    pub sheets: &'static [(&'static str, &'static str)],
}

macro_rules! built_ins {
    ($($name:literal $(with $($sheet:literal)+)?: $shows:literal,)*) => {
        &[$(BuiltIn {
            name: $name,
            shows: $shows,
            text: include_str!(concat!("../../configs/", $name, ".toml")),
            sheets: &[$($(($sheet, include_str!(concat!("../../configs/", $sheet)))),+)?],
        }),*]
    };
}

pub(crate) const BUILT_INS: &[BuiltIn] = built_ins! {
    "duobao": "Lianhuan Duobao: three levels, drills, bricks and a bonus",
    "even": "the benchmark: Duobao's pays with five equally likely gems",
    "wilds": "7×7 clusters with wilds and rising multipliers",
    "reels": "6×5 with weights for each column, and a blocker",
    "match3": "8×8 match-three cascade",
    "swap": "8×8 match-three with five moves for the player",
    "hotspots": "7×7 clusters with cell multipliers that last through free spins",
    "orbs": "6×5 wins anywhere with multiplier gems, an ante and a feature buy",
    "ways" with "ways-strips.csv": "5×3 ways on reel strips from a sheet, with free spins",
    "gilded": "ways with gold gems that turn wild when they win",
    "canyon": "ways on columns of drawn heights, with a side reel",
    "fuse": "7×7 clusters with bombs that clear their neighbours",
};

impl BuiltIn {
    pub fn rules(&self) -> Result<Rules, RulesError> {
        // These sheets are a heading above plain rows of names, so every build can read them.
        let sheets = |path: &str, gems: &[&str], _: usize, _: &TextReader| {
            let named = self.sheets.iter().filter(|&&(name, _)| name == path);
            let mut strips = Vec::new();
            for line in named.flat_map(|(_, text)| text.lines().skip(1)) {
                for (reel, name) in line.split(',').enumerate() {
                    strips.resize(strips.len().max(reel + 1), Vec::new());
                    strips[reel].extend(gem_number(gems, name));
                }
            }
            Ok(strips)
        };
        file::read(self.text, &sheets, &TextReader::default())
    }
}

pub(crate) fn built_in(name: &str) -> Option<&'static BuiltIn> {
    BUILT_INS.iter().find(|game| game.name == name)
}
