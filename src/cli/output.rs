//! Standard output, and notes on standard error.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use anstream::{AutoStream, ColorChoice};
use serde::Serialize;

/// Standard output, which drops colours unless a person is looking.
pub(super) struct Console {
    pub json: bool,
    stream: BufWriter<Box<dyn Write>>,
    /// All JSON is written to a `Vec` first, since each kind of writer compiles every serializer again.
    line: Vec<u8>,
}

impl Console {
    pub fn new(json: bool) -> Self {
        let colours = if json { ColorChoice::AlwaysAnsi } else { ColorChoice::Auto };
        Self {
            json,
            line: Vec::new(),
            stream: BufWriter::with_capacity(
                1 << 16,
                Box::new(AutoStream::new(io::stdout(), colours)),
            ),
        }
    }

    pub fn json_line(&mut self, value: &impl Serialize) -> io::Result<()> {
        self.line.clear();
        serde_json::to_writer(&mut self.line, value)?;
        self.line.push(b'\n');
        self.stream.write_all(&self.line)
    }

    /// Text that people need even when a program reads the results.
    pub fn tell(&mut self, text: impl Display) -> io::Result<()> {
        if self.json { self.flush().map(|()| note(text)) } else { writeln!(self, "{text}") }
    }
}

impl Write for Console {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stream.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}

/// A line on standard error. Unlike `eprintln!`, it does not panic if that is closed.
pub(super) fn note(text: impl Display) {
    let _ = writeln!(anstream::stderr(), "{text}");
}
