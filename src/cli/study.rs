//! Printing a finished study, which `simulate` and `merge` share.

use std::io::Write;

use clap::Args;
use serde::Serialize;

use super::failure::Outcome;
use super::output::Console;
use crate::game::fair::ClientSeed;
use crate::game::round::Policy;
use crate::math::study::{Figures, Study};
use crate::report::simulation::{warnings, write_short_result, write_simulation};

#[derive(Args)]
pub(super) struct StudyOutput {
    /// Also print the quantiles, the RTP by gem, size and depth, and how to replay the biggest win
    #[arg(long)]
    details: bool,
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

impl StudyOutput {
    pub fn print(
        &self,
        console: &mut Console,
        study: &Study,
        figures: &Figures,
        engine: Option<&str>,
        interrupted: bool,
    ) -> Outcome<()> {
        if console.json {
            console.json_line(&Json {
                figures,
                server_seed: study.seeds.server.expose(),
                client_seed: &study.seeds.client,
                nonce: study.first_nonce,
                policy: study.policy(),
                engine,
                interrupted,
                warnings: warnings(study, figures),
            })?;
        } else if self.details {
            write_simulation(console, study, figures)?;
        } else {
            write_short_result(console, study, figures)?;
        }
        Ok(console.flush()?)
    }
}
