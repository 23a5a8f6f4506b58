use std::io::{self, BufRead, Read, Write};

use clap::Args;
use serde_json::json;

use super::arguments::nonce;
use super::failure::{Exit, Failure, Outcome};
use super::output::{Console, note};
use crate::game::fair::Nonce;
use crate::game::round;
use crate::game::rules::Level;
use crate::game::session::{OpenRound, Refusal};
use crate::report::round::{cell_name, played_line, write_cascade, write_open_round};
use crate::service::ledger::{Issued, Ledger, LedgerError, Location, SessionId, Stored};

#[derive(Args)]
#[command(after_help = "\
Examples:
  gemfall swap SESSION
  gemfall swap SESSION c3 c4
  gemfall swap SESSION 18 26 --nonce 0 --move 2 --json

`play` opens the round. If you give no cells, `swap` shows the board and reads moves from the
keyboard. There, `hint` lists the legal moves, and `quit` leaves the round open for later.")]
pub(super) struct Swap {
    /// The session, as `commit` printed it
    session: SessionId,
    /// Two neighbours, each as a column's letter and a row's number, or as a cell's number
    #[arg(num_args = 2, value_name = "CELL")]
    cells: Vec<String>,
    /// The round that the move is for [default: the open one]
    #[arg(long, value_name = "N", value_parser = nonce, requires_all = ["number", "cells"])]
    nonce: Option<Nonce>,
    /// The move's number in its round, from 0. With --nonce, it makes a retry safe
    #[arg(long = "move", value_name = "N", requires = "nonce")]
    number: Option<u32>,
}

impl Swap {
    pub fn run(self, console: &mut Console, location: &Location) -> Outcome {
        let mut ledger = Ledger::open(location)?;
        let stored = ledger.session(&self.session)?;
        let open = stored.session.open_round();
        if self.cells.is_empty() {
            let open = open.ok_or(Refusal::NoOpenRound)?;
            print_open(console, &stored, &open, 0)?;
            return if console.json {
                Ok(Exit::Success)
            } else {
                self.converse(console, &mut ledger, stored)
            };
        }
        let next = open.as_ref().map(|open| (open.position.nonce, open.position.moves));
        let (nonce, number) = self.nonce.zip(self.number).or(next).ok_or(Refusal::NoOpenRound)?;
        let earlier = ledger
            .rounds(&stored, nonce.get()..nonce.get() + 1)?
            .pop()
            .map(|issued| issued.played.round.level);
        let level = earlier.or(open.map(|open| open.position.level)).ok_or(Refusal::NoOpenRound)?;
        let swap = read_swap(stored.session.rules().level(level)?, &self.cells.join(" "))
            .map_err(Failure::usage)?;
        let (after, finished) = self.make(&mut ledger, nonce, number, swap)?;
        print_move(console, &stored, &after, finished.as_ref())?;
        Ok(Exit::Success)
    }

    fn make(
        &self,
        ledger: &mut Ledger,
        nonce: Nonce,
        number: u32,
        swap: round::Swap,
    ) -> Result<(Stored, Option<Issued>), LedgerError> {
        ledger.write(|ledger| {
            let mut stored = ledger.session(&self.session)?;
            ledger.swap(&mut stored, nonce, number, swap).map(|finished| (stored, finished))
        })
    }

    fn converse(&self, console: &mut Console, ledger: &mut Ledger, mut stored: Stored) -> Outcome {
        while let Some(OpenRound { position, .. }) = stored.session.open_round() {
            let level = stored.session.rules().level(position.level)?;
            write!(console, "move> ")?;
            console.flush()?;
            let mut line = Vec::new();
            io::stdin().lock().take(1000).read_until(b'\n', &mut line)?;
            match &*String::from_utf8_lossy(&line).trim().to_lowercase() {
                typed if line.is_empty() || typed == "quit" => {
                    writeln!(console, "\nThe round stays open. Run this command again to go on.")?;
                    break;
                }
                "hint" | "" => {
                    let names = position
                        .legal
                        .iter()
                        .map(|swap| swap.cells().map(|cell| cell_name(level, cell)).join(" "));
                    writeln!(console, "{}", names.collect::<Vec<_>>().join(", "))?;
                }
                typed => match read_swap(level, typed)
                    .map(|swap| self.make(ledger, position.nonce, position.moves, swap))
                {
                    Err(cause) => note(cause),
                    Ok(Err(LedgerError::Refused(Refusal::IllegalSwap(_)))) => {
                        note("that makes no run, and costs nothing; `hint` lists the legal moves")
                    }
                    Ok(made) => {
                        let (after, finished) = made?;
                        print_move(console, &stored, &after, finished.as_ref())?;
                        stored = after;
                    }
                },
            }
        }
        Ok(Exit::Success)
    }
}

fn read_swap(level: &Level, text: &str) -> Result<round::Swap, String> {
    let grid = level.grid();
    let cell = |word: &str| {
        let mut numbers = 0..grid.cell_count();
        numbers.find(|&number| {
            word.parse() == Ok(number)
                || cell_name(level, crate::game::board::Cell::new(number))
                    .eq_ignore_ascii_case(word)
        })
    };
    match text.split([' ', ',', '-']).filter(|word| !word.is_empty()).map(cell).collect::<Vec<_>>()
        [..]
    {
        [Some(one), Some(other)] => Ok([one as u8, other as u8].into()),
        _ => Err(format!("that is not two cells of this {grid} board; write them like `a1 a2`")),
    }
}

/// Shows the steps from `first_step` on, and the board.
pub(super) fn print_open(
    console: &mut Console,
    stored: &Stored,
    open: &OpenRound,
    first_step: usize,
) -> Outcome<()> {
    if console.json {
        console.json_line(&json!({"open": stored.open_round()}))?;
    } else {
        write_open_round(
            console,
            stored.session.rules().level(open.position.level)?,
            open,
            first_step,
        )?;
    }
    Ok(())
}

fn print_move(
    console: &mut Console,
    before: &Stored,
    after: &Stored,
    finished: Option<&Issued>,
) -> Outcome<()> {
    let (rules, shown) = (
        after.session.rules(),
        before.session.open_round().map_or(0, |open| open.position.steps.len()),
    );
    match (finished, after.session.open_round()) {
        (Some(issued), _) if console.json => console.json_line(&issued.receipted(&after.key))?,
        (Some(Issued { played, .. }), _) => {
            write_cascade(console, rules, &played.round, &played_line(rules, played))?
        }
        (None, open) => open.iter().try_for_each(|open| print_open(console, after, open, shown))?,
    }
    Ok(())
}
