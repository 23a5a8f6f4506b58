use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;

use super::arguments::{LevelChoice, SeedArguments, Threads, count, rate};
use super::failure::{Exit, Failure, Outcome};
use super::input::{DEFAULT_RULES, TallyArgument, chosen_levels, load_rules, require_no_moves};
use super::output::{Console, note};
use super::output_file::{OutputFolder, cannot_write};
use super::progress::{interruptible, with_bar};
use crate::game::fair::Nonce;
use crate::game::rules::Rules;
use crate::input::text::counted;
use crate::math::books::{Selection, survey_rounds};
use crate::math::declared::DeclaredRtp;
use crate::math::run::{Seeds, WORK_A_SECOND};
use crate::math::study::LongRuns;
use crate::report::books::limits::{MOST_BOOKS, ModeFigures, modes_table, warnings};
use crate::report::books::{INDEX_FILE, Mode, exported_files, index, modes};
use crate::report::format::{percent, warning};
use crate::report::simulation::declared_in_words;

/// How far `--rtp` may lie outside a level's interval: as far as `tune` may land from its target.
const RTP_ALLOWANCE: f64 = 0.0025;
/// Books are weighted to no RTP that is less certain than this.
const ROUGHEST_MARGIN: f64 = 0.005;

#[derive(Args)]
#[command(after_help = "Example:\n  gemfall export wilds --rounds 1M --rtp 96% --out publish")]
pub(super) struct Export {
    /// A rules file, or the name of a built-in game
    #[arg(default_value = DEFAULT_RULES)]
    rules: PathBuf,
    /// Only this level, by number or name [default: every level, each as a bet mode]
    #[arg(long, value_name = "L")]
    level: Option<LevelChoice>,
    /// How many books to write for each mode
    #[arg(long, value_name = "N", default_value = "1M", value_parser = count)]
    rounds: u64,
    /// Weight the books to exactly the RTP that the game was tuned for [default: each level's declared RTP]
    #[arg(long, value_name = "RATE", value_parser = rate)]
    rtp: Option<f64>,
    #[command(flatten)]
    long_runs: TallyArgument,
    #[command(flatten)]
    seeds: SeedArguments,
    #[command(flatten)]
    threads: Threads,
    /// The folder to write. An earlier export there is replaced whole
    #[arg(long, value_name = "FOLDER")]
    out: PathBuf,
}

impl Export {
    pub fn run(self, console: &mut Console) -> Outcome {
        let rules = load_rules(&self.rules)?;
        let levels = chosen_levels(&rules, LevelChoice::number(self.level.as_ref(), &rules)?)?;
        require_no_moves(levels)?;
        if self.rounds > MOST_BOOKS {
            return Err(Failure::usage(
                "Stake Engine takes at most 10M books for a mode; lower --rounds",
            ));
        }
        drop(Nonce::FIRST.run_of(self.rounds.saturating_add(survey_rounds(&levels[0], u64::MAX)))?);
        let (folder, modes) = (OutputFolder::create(&self.out, exported_files)?, modes(levels));
        self.threads.start()?;

        let long_runs = self.long_runs.load()?;
        let declared = modes
            .iter()
            .map(|mode| self.declare(&rules, mode, &long_runs))
            .collect::<Outcome<Vec<_>>>()?;
        let written = modes
            .iter()
            .zip(declared)
            .map(|(mode, rtp)| self.write(folder.draft(), &rules, mode, rtp));
        let figures = written.collect::<Outcome<Vec<_>>>()?;
        fs::write(folder.draft().join(INDEX_FILE), index(&modes))
            .map_err(|error| cannot_write(&self.out, &error))?;
        folder.finish()?;

        let warnings = warnings(&rules, &figures);
        if console.json {
            console.json_line(&json!({
                "books": self.rounds,
                "books_rtp": figures[0].books_rtp,
                "game_rtp": figures[0].declared.rtp,
                "game_rtp_ci95": figures[0].declared.ci95,
                "rules_hash": rules.hash(),
                "modes": figures,
                "warnings": warnings,
            }))?;
        } else {
            writeln!(console, "{}", modes_table(&figures))?;
        }
        let journey =
            rules.total_bricks().map_or("", |_| " Bricks and any bonus are left out too.");
        console.tell(format!(
            "Wrote {} for each mode to {}.\n\
             Stake Engine picks stored books by weight, so gemfall's proof of each round does not carry over.{journey}",
            counted(self.rounds, "book"),
            self.out.display(),
        ))?;
        console.flush()?;
        warnings.into_iter().for_each(|text| note(warning(text)));
        Ok(Exit::Success)
    }

    fn declare(
        &self,
        rules: &Rules,
        mode: &Mode<'_>,
        long_runs: &LongRuns,
    ) -> Outcome<DeclaredRtp> {
        let (control, seeds) = (interruptible(), Seeds::named("export"));
        let measure = |margin, rounds| {
            with_bar(&format!("measuring {}", mode.name), None, control, || {
                DeclaredRtp::measure(rules, mode.level, &seeds, margin, rounds, control).0
            })
        };
        let declared = match long_runs.of(rules, mode.level) {
            Some(declared) => declared,
            None if !self.long_runs.tally.is_empty() => {
                return Err(Failure::usage(format!(
                    "no tally has {} under these rules; simulate this very game with --tally",
                    mode.name
                )));
            }
            // However few the books, they are weighted to this figure, so it must not be rough.
            None => match measure(0.0005, survey_rounds(mode.level, self.rounds).max(10_000)) {
                rough if rough.margin() > ROUGHEST_MARGIN => measure(
                    0.8 * ROUGHEST_MARGIN,
                    seeds.affordable_rounds(rules, mode.level, 60 * WORK_A_SECOND),
                ),
                declared => declared,
            },
        };
        let [low, high] = declared.ci95;
        match self.rtp {
            _ if control.is_stopped() => Err(Failure::interrupted()),
            Some(rtp) if !(low - RTP_ALLOWANCE..=high + RTP_ALLOWANCE).contains(&rtp) => {
                Err(Failure::usage(format!(
                    "{} returns {}, so books of {} would be another game; run `gemfall tune` first, or leave --rtp out",
                    mode.name,
                    declared_in_words(&declared),
                    percent(rtp)
                )))
            }
            None if declared.margin() > ROUGHEST_MARGIN => Err(Failure::usage(format!(
                "{} returns {}, which is too rough to weight books by; pass the --tally of a longer run, or --rtp",
                mode.name,
                declared_in_words(&declared)
            ))),
            _ => Ok(declared),
        }
    }

    fn write(
        &self,
        folder: &Path,
        rules: &Rules,
        mode: &Mode<'_>,
        declared: DeclaredRtp,
    ) -> Outcome<ModeFigures> {
        let (seeds, control, rtp) =
            (self.seeds.seeds(), interruptible(), self.rtp.unwrap_or(declared.rtp));
        let rounds = survey_rounds(mode.level, self.rounds);
        let selection = with_bar(
            &format!("finding the big wins of {}", mode.name),
            Some(rounds),
            control,
            || Selection::new(rules, mode.level, &seeds, self.rounds, control),
        );
        let weighting =
            with_bar(&format!("writing {}", mode.name), Some(self.rounds), control, || {
                mode.write(folder, &seeds.resolver(rules, mode.level), &selection, rtp, control)
            });
        if control.is_stopped() {
            return Err(Failure::interrupted());
        }
        let weighting = weighting.map_err(|error| cannot_write(&self.out, &error))?;
        let figures =
            ModeFigures::new(mode, &weighting, declared, (rtp, selection.surveyed_rtp(mode.level)));
        figures
            .require_acceptable(folder.join(mode.books_file()).metadata()?.len())
            .map_err(Failure::usage)?;
        Ok(figures)
    }
}
