use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::arguments::{LevelChoice, SeedArguments, count, nonce};
use super::failure::{Exit, Failure, Outcome};
use super::input::{DEFAULT_RULES, load_rules};
use crate::game::fair::Nonce;
use crate::input::limits::MAX_NONCE;

#[derive(Args)]
#[command(after_help = "\
Examples:
  gemfall stream words duobao --level 3 | dieharder -g 200 -a
  gemfall stream gems duobao --level 3 --rounds 1M > gems.txt")]
pub(super) struct Stream {
    what: What,
    /// A rules file, or the name of a built-in game
    #[arg(default_value = DEFAULT_RULES)]
    rules: PathBuf,
    /// The level, by its number or its name
    #[arg(long, value_name = "L", default_value = "1")]
    level: LevelChoice,
    #[command(flatten)]
    seeds: SeedArguments,
    /// The first round's nonce
    #[arg(long, value_name = "N", default_value = "0", value_parser = nonce)]
    nonce: Nonce,
    /// How many rounds [default: until the reader stops]
    #[arg(long, value_name = "N", value_parser = count)]
    rounds: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum What {
    /// Each 32-bit word that a round reads, discarded ones too, as four little-endian bytes
    Words,
    /// Each round's gem numbers in the order of drawing, as a line of text
    Gems,
}

impl Stream {
    pub fn run(self) -> Outcome {
        let rules = load_rules(&self.rules)?;
        let resolver = self.seeds.seeds().resolver(&rules, self.level.of(&rules)?);
        if self.what == What::Words && io::stdout().is_terminal() {
            return Err(Failure::usage("the words are binary; send them to a pipe or a file"));
        }
        // The console would strip bytes that look like colours.
        let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        let mut bytes = Vec::new();
        for nonce in self.nonce.run_of(self.rounds.unwrap_or(MAX_NONCE - self.nonce.get() + 1))? {
            bytes.clear();
            let round =
                resolver.round_showing_words(nonce, |word| bytes.extend(word.to_le_bytes()));
            if self.what == What::Words {
                out.write_all(&bytes)?;
            } else {
                let numbers: Vec<_> = round
                    .spins()
                    .flat_map(|spin| spin.matrix.gems())
                    .map(ToString::to_string)
                    .collect();
                writeln!(out, "{}", numbers.join(" "))?;
            }
        }
        out.flush()?;
        Ok(Exit::Success)
    }
}
