//! How a command ends.

use std::error::Error;
use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use crate::report::format::{BAD, styled};

/// Ordered by rank: over several logs, the greatest is the command's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Exit {
    Success,
    Unrevealed,
    /// A log, an audit or a day's play did not pass its check.
    Failed,
    BadUsage,
    Interrupted,
    /// Whoever read the output has gone, as `head` does.
    PipeClosed,
}

#[derive(Debug)]
pub(super) struct Failure {
    pub exit: Exit,
    pub message: String,
}

pub(super) type Outcome<T = Exit> = Result<T, Failure>;

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(match exit {
            Exit::Success => 0,
            Exit::Failed => 1,
            Exit::BadUsage => 2,
            Exit::Unrevealed => 3,
            Exit::Interrupted => 130,
            Exit::PipeClosed => 141,
        })
    }
}

impl Failure {
    pub fn usage(message: impl Display) -> Self {
        Self { exit: Exit::BadUsage, message: message.to_string() }
    }

    pub fn interrupted() -> Self {
        Self { exit: Exit::Interrupted, message: "interrupted; no file was written".into() }
    }

    pub fn report(&self) -> ExitCode {
        if self.exit != Exit::PipeClosed {
            let _ = writeln!(anstream::stderr(), "{} {}", styled(BAD, "error:"), self.message);
        }
        self.exit.into()
    }
}

impl<E: Error + 'static> From<E> for Failure {
    fn from(error: E) -> Self {
        match (&error as &dyn Error).downcast_ref::<io::Error>().map(io::Error::kind) {
            Some(io::ErrorKind::BrokenPipe) => {
                Self { exit: Exit::PipeClosed, message: String::new() }
            }
            _ => Self::usage(error),
        }
    }
}
