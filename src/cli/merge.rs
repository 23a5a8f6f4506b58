use std::path::PathBuf;

use clap::Args;

use super::arguments::Threads;
use super::failure::{Exit, Failure, Outcome};
use super::input::load_tally;
use super::output::Console;
use super::output_file::{OutputFile, require_distinct};
use super::output_kind::OutputKind;
use super::reports::{ReportArguments, warn_of_skill};
use super::study::StudyOutput;
use super::sweep::print_sweep;
use crate::game::rules::Level;
use crate::math::paired::Batch;
use crate::math::study::Study;
use crate::math::sweep::{Comparison, Config, Swept};

#[derive(Args)]
#[command(after_help = "\
Example:
  gemfall simulate --nonce 0 --rounds 1G --tally a.tally
  gemfall simulate --nonce 1G --rounds 1G --tally b.tally
  gemfall merge a.tally b.tally --html report.html")]
pub(super) struct Merge {
    /// Files from `simulate --tally`, in any order
    #[arg(value_name = "TALLY", required = true)]
    tallies: Vec<PathBuf>,
    /// Also save the joined counts to this file
    #[arg(long, value_name = "FILE")]
    tally: Option<PathBuf>,
    /// Report as `sweep` does: each game against the first, with each file as one batch
    #[arg(long, conflicts_with_all = ["html", "xlsx"])]
    paired: bool,
    #[command(flatten)]
    output: StudyOutput,
    #[command(flatten)]
    reports: ReportArguments,
    #[command(flatten)]
    threads: Threads,
}

impl Merge {
    pub fn run(self, console: &mut Console) -> Outcome {
        self.threads.start()?;
        let inputs: Vec<_> = self.tallies.iter().map(PathBuf::as_path).collect();
        let reports = self.reports.open(self.tally.as_deref())?;
        if let Some(path) = self.tally.as_deref() {
            inputs.iter().try_for_each(|&input| require_distinct(&[Some(input), Some(path)]))?;
            OutputFile::create(path, OutputKind::Tally)?;
        }
        // Files are read twice, so that memory does not grow with their number.
        let starts = inputs.iter().map(|&path| Ok((load_tally(path)?.first_nonce, path)));
        let mut order = starts.collect::<Outcome<Vec<_>>>()?;
        order.sort_by_key(|&(first_nonce, _)| first_nonce);

        let mut study = load_tally(order[0].1)?;
        let mut batches = vec![batch_of(&study)];
        for pair in order.windows(2) {
            let (before, path) = (pair[0].1.display(), pair[1].1);
            let refusal = |cause| {
                Failure::usage(format!(
                    "{}, which would follow {before}, has {cause}",
                    path.display()
                ))
            };
            let next = load_tally(path)?;
            study.append(&next).map_err(refusal)?;
            batches.extend(self.paired.then(|| batch_of(&next)));
        }
        let swept = self.paired.then(|| compare(&study, &batches)).transpose()?;
        if let Some(path) = &self.tally {
            OutputFile::create(path, OutputKind::Tally)?.finish_with(study.to_file())?;
        }
        if let Some((level, swept)) = swept {
            print_sweep(console, level, &swept, &study.seeds)?;
            warn_of_skill(&study.games[0].rules, study.seeds.policy);
            return Ok(Exit::Success);
        }
        reports.prepare(&mut study);
        let figures = study.figures();
        self.output.print(console, &study, &figures, None, false)?;
        reports.write(&study, &figures)
    }
}

fn batch_of(shard: &Study) -> Vec<Batch> {
    shard.levels().map(|(.., run)| Batch::of(&run.tally)).collect()
}

fn compare<'a>(study: &'a Study, batches: &[Vec<Batch>]) -> Outcome<(&'a Level, Vec<Swept>)> {
    let gems = |level: &'a Level| level.gems().map(|(_, kind)| kind.name());
    let first = study.levels().map(|(_, level, _)| level).next();
    let first = first.filter(|&first| {
        study.levels().count() == study.games.len()
            && study.levels().all(|(_, level, _)| gems(level).eq(gems(first)))
    });
    let first = first.ok_or_else(|| {
        Failure::usage(
            "--paired needs one level of each game, all with the same gems; simulate with --level",
        )
    })?;
    let lengths = batches.iter().flatten().map(|batch| batch.rounds);
    if batches.len() < 2 || lengths.clone().max() > lengths.min().map(|least| least + 1) {
        return Err(Failure::usage(
            "--paired needs two or more files of equal length; cut the run into about 50 equal shards",
        ));
    }
    let mut comparison = Comparison::new(&study.seeds);
    for (index, (game, level, run)) in study.levels().enumerate() {
        let own: Vec<_> = batches.iter().map(|batch| batch[index]).collect();
        let config = Config { label: game.source.clone(), rules: game.rules.clone() };
        comparison.add(&config, level, &run.tally, &own);
    }
    Ok((first, comparison.swept))
}
