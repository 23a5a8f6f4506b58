//! The outputs of a finished simulation, which `simulate` and `merge` share.

use std::path::{Path, PathBuf};

use clap::Args;

use super::arguments::count;
use super::failure::{Exit, Failure, Outcome};
use super::output::note;
use super::output_file::{OutputFile, require_distinct};
use super::output_kind::OutputKind;
use super::progress::{interruptible, with_bar};
use crate::game::round::Policy;
use crate::game::rules::Rules;
use crate::input::text::counted;
use crate::math::lab_report::LabReport;
use crate::math::study::{Figures, Study};
use crate::report::format::warning;
use crate::report::lab::{SIMULATION_TITLE, simulation_page};
use crate::report::par::par_sheet;
use crate::report::simulation::skill_warning;

const HTML: OutputKind = OutputKind::Report(SIMULATION_TITLE);

#[derive(Args)]
pub(super) struct ReportArguments {
    /// Write a report with plots, exact odds and the odds of rare prizes. It opens offline
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write a PAR sheet
    #[arg(long, value_name = "FILE")]
    xlsx: Option<PathBuf>,
    /// Spend at most the work of this many rounds on the odds of rare prizes in those reports [default: five times the run, from 50M to 1G]
    #[arg(long, value_name = "N", value_parser = count)]
    odds_rounds: Option<u64>,
}

pub(super) struct Reports<'a>(&'a ReportArguments);

impl ReportArguments {
    /// Fails now if a file could not be written later. No draft is left waiting through a long run.
    pub fn open(&self, other_output: Option<&Path>) -> Outcome<Reports<'_>> {
        require_distinct(&[self.html.as_deref(), self.xlsx.as_deref(), other_output])?;
        for (path, kind) in [(&self.html, HTML), (&self.xlsx, OutputKind::ParSheet)] {
            path.iter().try_for_each(|path| OutputFile::create(path, kind.clone()).map(drop))?;
        }
        Ok(Reports(self))
    }
}

impl Reports<'_> {
    pub fn are_wanted(&self) -> bool {
        self.0.html.is_some() || self.0.xlsx.is_some()
    }

    /// Adds the exact odds that the reports can have, so that the printed figures agree with theirs.
    pub fn prepare(&self, study: &mut Study) {
        if self.are_wanted() {
            with_bar("playing every stop", None, interruptible(), || {
                study.play_every_stop(interruptible())
            });
        }
    }

    pub fn write(&self, study: &Study, figures: &Figures) -> Outcome {
        if self.are_wanted() {
            let control = interruptible();
            let rounds = self
                .0
                .odds_rounds
                .unwrap_or(study.rounds().saturating_mul(5).clamp(50_000_000, 1_000_000_000));
            note(format!(
                "Working out rare odds, within the work of {}; --odds-rounds sets that.",
                counted(rounds, "round")
            ));
            let report = with_bar("rare odds", Some(rounds), control, || {
                LabReport::compile(study, figures, rounds, self.0.html.is_some(), control)
            });
            let report = report.ok_or_else(Failure::interrupted)?;
            if let Some(path) = &self.0.html {
                OutputFile::create(path, HTML)?.finish_with(simulation_page(&report))?;
                note(format!("Wrote {}", path.display()));
            }
            if let Some(path) = &self.0.xlsx {
                OutputFile::create(path, OutputKind::ParSheet)?.finish_with(par_sheet(&report)?)?;
                note(format!("Wrote {}", path.display()));
            }
        }
        Ok(Exit::Success)
    }
}

pub(super) fn warn_of_skill(rules: &Rules, policy: Policy) {
    if rules.has_moves() {
        note(warning(skill_warning(policy)));
    }
}
