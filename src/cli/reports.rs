//! The outputs of a finished simulation, which `simulate` and `merge` share.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use serde::Serialize;

use super::failure::{Exit, Failure, Outcome};
use super::output::{Console, OutputFile, note, require_distinct};
use super::progress::{interruptible, with_bar};
use crate::game::fair::ClientSeed;
use crate::game::round::Policy;
use crate::game::rules::Rules;
use crate::math::study::dossier::Dossier;
use crate::math::study::{Figures, Study};
use crate::report::format::warning;
use crate::report::lab::simulation_page;
use crate::report::par::par_sheet;
use crate::report::simulation::{skill_warning, warnings, write_simulation};

#[derive(Args)]
pub(super) struct ReportArguments {
    /// Write a report with plots, exact odds and the odds of rare prizes. It opens offline
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write a PAR sheet
    #[arg(long, value_name = "FILE")]
    xlsx: Option<PathBuf>,
}

pub(super) struct Reports<'a>(&'a ReportArguments);

impl ReportArguments {
    /// Fails now if a file could not be written later. No draft is left waiting through a long run.
    pub fn open(&self, inputs: &[&Path], other_output: Option<&Path>) -> Outcome<Reports<'_>> {
        require_distinct(&[self.html.as_deref(), self.xlsx.as_deref(), other_output])?;
        [&self.html, &self.xlsx]
            .into_iter()
            .flatten()
            .try_for_each(|path| OutputFile::create(path, inputs).map(drop))?;
        Ok(Reports(self))
    }
}

impl Reports<'_> {
    pub fn are_wanted(&self) -> bool {
        self.0.html.is_some() || self.0.xlsx.is_some()
    }

    pub fn write(&self, study: &Study, figures: &Figures) -> Outcome {
        if self.are_wanted() {
            let watch = interruptible();
            let dossier = with_bar("rare odds and sensitivity", None, watch, || {
                Dossier::compile(study, watch)
            });
            let dossier = dossier.ok_or_else(Failure::interrupted)?;
            if let Some(path) = &self.0.html {
                OutputFile::create(path, &[])?.finish_with(simulation_page(&dossier, figures))?;
                note(format!("Wrote {}", path.display()));
            }
            if let Some(path) = &self.0.xlsx {
                OutputFile::create(path, &[])?.finish_with(par_sheet(&dossier, figures)?)?;
                note(format!("Wrote {}", path.display()));
            }
        }
        Ok(Exit::Success)
    }
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    figures: &'a Figures,
    server_seed: &'a str,
    client_seed: &'a ClientSeed,
    nonce: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    policy: Option<Policy>,
    #[serde(skip_serializing_if = "Option::is_none")]
    engine: Option<&'a str>,
    interrupted: bool,
    warnings: Vec<String>,
}

pub(super) fn print_study(
    console: &mut Console,
    study: &Study,
    engine: Option<&str>,
    interrupted: bool,
) -> Outcome<Figures> {
    let figures = study.figures();
    if console.json {
        console.json_line(&Json {
            figures: &figures,
            server_seed: study.seeds.server.expose(),
            client_seed: &study.seeds.client,
            nonce: study.first_nonce,
            policy: study.policy(),
            engine,
            interrupted,
            warnings: warnings(study, &figures),
        })?;
    } else {
        write_simulation(console, study, &figures)?;
    }
    console.flush()?;
    Ok(figures)
}

pub(super) fn warn_of_skill(rules: &Rules, policy: Policy) {
    if rules.has_moves() {
        note(warning(skill_warning(policy)));
    }
}
