use std::path::PathBuf;

use clap::Args;

use super::failure::{Exit, Outcome};
use super::output::Console;
use super::output_file::OutputFile;
use super::output_kind::OutputKind;
use crate::web;

#[derive(Args)]
#[command(after_help = "Example:\n  gemfall page --out gemfall.html")]
pub(super) struct Page {
    /// The HTML file to write
    #[arg(long, value_name = "FILE", default_value = "gemfall.html")]
    out: PathBuf,
}

impl Page {
    pub fn run(self, console: &mut Console) -> Outcome {
        OutputFile::create(&self.out, OutputKind::Page)?.finish_with(web::page(None))?;
        console.tell(format!(
            "Wrote {}. Open it in a browser, and drop a log on it.",
            self.out.display()
        ))?;
        Ok(Exit::Success)
    }
}
