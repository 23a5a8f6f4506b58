use std::path::PathBuf;

use clap::Args;

use super::failure::{Failure, Outcome};
use super::input::load_tally;
use super::output::{Console, OutputFile};
use super::reports::{ReportArguments, print_study};

/// Join tally files of adjoining nonces into exactly the result of one run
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
    #[command(flatten)]
    reports: ReportArguments,
}

impl Merge {
    pub fn run(self, console: &mut Console) -> Outcome {
        let inputs: Vec<_> = self.tallies.iter().map(PathBuf::as_path).collect();
        let reports = self.reports.open(&inputs, self.tally.as_deref())?;
        let joined =
            self.tally.as_deref().map(|path| OutputFile::create(path, &inputs)).transpose()?;
        // Files are read twice, so that memory does not grow with their number.
        let starts = inputs.iter().map(|&path| Ok((load_tally(path)?.first_nonce, path)));
        let mut order = starts.collect::<Outcome<Vec<_>>>()?;
        order.sort_by_key(|&(first_nonce, _)| first_nonce);

        let mut study = load_tally(order[0].1)?;
        for pair in order.windows(2) {
            let (before, path) = (pair[0].1.display(), pair[1].1);
            let refusal = |cause| {
                Failure::usage(format!(
                    "{}, which would follow {before}, has {cause}",
                    path.display()
                ))
            };
            study.append(&load_tally(path)?).map_err(refusal)?;
        }
        if let Some(file) = joined {
            file.finish_with(study.to_file())?;
        }
        let figures = print_study(console, &study, None, false)?;
        reports.write(&study, &figures)
    }
}
