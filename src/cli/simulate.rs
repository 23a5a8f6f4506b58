use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Args;

use super::arguments::{LevelChoice, SeedArguments, Threads, count, nonce, points};
use super::failure::{Exit, Failure, Outcome};
use super::input::{DEFAULT_RULES, chosen_levels, load_rules, load_tally};
use super::output::{Console, note};
use super::output_file::OutputFile;
use super::output_kind::OutputKind;
use super::progress::{interruptible, with_bar};
use super::reports::ReportArguments;
use super::study::StudyOutput;
use crate::game::fair::Nonce;
use crate::input::limits::{MAX_STUDY_LEVELS, MAX_TALLY_ROUNDS};
use crate::input::text::{counted, excerpt, thousands};
use crate::math::kernel::Engine;
use crate::math::paired::BATCHES;
use crate::math::study::{Game, Study};
use crate::report::format::warning;

const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Args)]
#[command(after_help = "\
Examples:
  gemfall simulate
  gemfall simulate before.toml after.toml --level 3 --rounds 100M
  gemfall simulate mine.toml --precision 0.05% --html report.html --xlsx par.xlsx

Ctrl-C prints the result of the rounds played so far.")]
pub(super) struct Simulate {
    /// Rules files or names of built-in games, shown side by side
    #[arg(default_value = DEFAULT_RULES)]
    rules: Vec<PathBuf>,
    /// Play only the level with this number or name [default: every level]
    #[arg(long, value_name = "L")]
    level: Option<LevelChoice>,
    /// How many rounds to play on each level
    #[arg(long, value_name = "N", default_value = "20M", value_parser = count)]
    rounds: u64,
    /// Run until each level's RTP is known to within this margin at 95% confidence, such as 0.05%
    #[arg(long, value_name = "POINTS", value_parser = points, conflicts_with = "rounds")]
    precision: Option<f64>,
    #[command(flatten)]
    seeds: SeedArguments,
    /// The first round's nonce
    #[arg(long, value_name = "N", default_value = "0", value_parser = nonce)]
    nonce: Nonce,
    #[command(flatten)]
    threads: Threads,
    /// auto, reference, or an instruction set: avx512, avx2, sse4, sse2, neon. All give the same result
    #[arg(long, default_value = "auto")]
    engine: Engine,
    /// Save the counts to this file every few seconds, for `merge`. If the file already holds part of this run, the run resumes
    #[arg(long, value_name = "FILE")]
    tally: Option<PathBuf>,
    /// Only save the tally file, and print no figures. Use it for one shard of many
    #[arg(long, requires = "tally", conflicts_with_all = ["html", "xlsx"])]
    quiet: bool,
    #[command(flatten)]
    output: StudyOutput,
    #[command(flatten)]
    reports: ReportArguments,
}

impl Simulate {
    pub fn run(self, console: &mut Console) -> Outcome {
        let mut study = self.empty_study()?;
        let save = |study: &Study| {
            self.tally.iter().try_for_each(|path| {
                OutputFile::create(path, OutputKind::Tally)?.finish_with(study.to_file())
            })
        };
        if let Some(path) = &self.tally {
            drop(OutputFile::create(path, OutputKind::Tally)?);
            resume(&mut study, path)?;
        }
        let reports = self.reports.open(self.tally.as_deref())?;
        let (threads, control) = (self.threads.start()?, interruptible());
        study.fallbacks(self.engine).into_iter().for_each(note);
        let start = Instant::now();
        let rounds = self.rounds_for_each_level(&mut study)?;

        let (total, resumed) = (rounds.iter().sum::<u64>(), study.rounds());
        let mut saved = Instant::now();
        let mut checkpoint = |study: &Study| -> Outcome<()> {
            if saved.elapsed() > CHECKPOINT_INTERVAL {
                save(study)?;
                saved = Instant::now();
            }
            Ok(())
        };
        let (batches, mut totals) = (self.batches(&study), Vec::new());
        with_bar("simulating", Some(total - resumed), control, || -> Outcome<()> {
            for batch in (1..=batches).take_while(|_| !control.is_stopped()) {
                let ends: Vec<_> = rounds.iter().map(|rounds| rounds * batch / batches).collect();
                if self.tally.is_some() || reports.are_wanted() {
                    study.play_in_stages(&ends, self.engine, control, &mut checkpoint)?;
                } else {
                    study.play_to(&ends, self.engine, control);
                }
                totals.push(study.totals());
            }
            Ok(())
        })?;
        if study.levels().any(|(.., run)| run.tally.rounds == 0) {
            return Err(Failure::interrupted());
        }
        with_bar("playing the features alone", None, control, || study.play_features(control));
        save(&study)?;
        reports.prepare(&mut study);
        let (engine, interrupted) = (study.engines(self.engine), control.is_stopped());
        if self.quiet {
            return Ok(if interrupted { Exit::Interrupted } else { Exit::Success });
        }
        if !console.json {
            let (played, seconds) =
                (counted(study.rounds() - resumed, "round"), start.elapsed().as_secs_f64());
            writeln!(
                console,
                "{played} in {seconds:.2} s on {}, engine {engine}",
                counted(threads as u64, "thread")
            )?;
        }
        let mut figures = study.figures();
        if !interrupted && totals.len() > 1 {
            figures.differences = study.differences(&figures.results, &totals);
        }
        self.output.print(console, &study, &figures, Some(&engine), interrupted)?;
        if interrupted {
            let unwritten = if reports.are_wanted() { ", and no report was written" } else { "" };
            note(warning(format!(
                "interrupted; the figures are exact for the rounds that they name{unwritten}"
            )));
            return Ok(Exit::Interrupted);
        }
        reports.write(&study, &figures)
    }

    /// Games that can be compared are played in equal batches, whose differences give paired intervals.
    fn batches(&self, study: &Study) -> u64 {
        let is_whole_run = self.precision.is_none() && !self.quiet && study.rounds() == 0;
        if is_whole_run && !study.comparable_levels().is_empty() {
            BATCHES.min(self.rounds)
        } else {
            1
        }
    }

    fn empty_study(&self) -> Outcome<Study> {
        let mut study =
            Study { seeds: self.seeds.seeds(), first_nonce: self.nonce.get(), games: Vec::new() };
        for source in &self.rules {
            let rules = load_rules(source)?;
            let levels: Vec<_> =
                chosen_levels(&rules, LevelChoice::number(self.level.as_ref(), &rules)?)?
                    .iter()
                    .map(|level| level.number())
                    .collect();
            study.games.push(Game::new(
                source.to_string_lossy().replace(char::is_control, "?"),
                rules,
                levels.into_iter(),
            ));
            if study.levels().count() > MAX_STUDY_LEVELS {
                let name = excerpt(&source.to_string_lossy());
                return Err(Failure::usage(format!(
                    "{name} makes over {MAX_STUDY_LEVELS} levels in all; give fewer files, or use `gemfall sweep`"
                )));
            }
        }
        Ok(study)
    }

    fn rounds_for_each_level(&self, study: &mut Study) -> Outcome<Vec<u64>> {
        let control = interruptible();
        let rounds = match self.precision {
            Some(margin) => {
                with_bar("estimating", None, control, || study.plan_for(margin, control))
            }
            None => vec![self.rounds; study.levels().count()],
        };
        if control.is_stopped() {
            return Err(Failure::interrupted());
        }
        for ((game, level, run), &rounds) in study.levels().zip(&rounds) {
            if rounds > MAX_TALLY_ROUNDS {
                return Err(Failure::usage(format!(
                    "that is over {} on one level; ask for less",
                    counted(MAX_TALLY_ROUNDS, "round")
                )));
            }
            if rounds < run.tally.rounds {
                return Err(Failure::usage(format!(
                    "the tally file has {} already; ask for at least as many, or name another file",
                    counted(run.tally.rounds, "round")
                )));
            }
            drop(self.nonce.run_of(rounds)?);
            if self.precision.is_some() && run.refined_rtp.is_none() {
                note(format!(
                    "{}, level {}: the pilot calls for {} rounds",
                    game.source,
                    level.number(),
                    thousands(rounds)
                ));
            }
        }
        Ok(rounds)
    }
}

fn resume(study: &mut Study, path: &Path) -> Outcome<()> {
    if !path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0) {
        return Ok(());
    }
    let saved = load_tally(path)?;
    let other_start = (saved.first_nonce != study.first_nonce)
        .then(|| format!("nonces from {}", saved.first_nonce));
    if let Some(mismatch) = study.mismatch(&saved).or(other_start) {
        return Err(Failure::usage(format!(
            "{} holds another run, with {mismatch}; name another file, or remove it",
            path.display()
        )));
    }
    note(format!("going on from the {} in {}", counted(saved.rounds(), "round"), path.display()));
    study.games.iter_mut().zip(saved.games).for_each(|(game, saved)| game.runs = saved.runs);
    Ok(())
}
