//! The strong level as an engine for Gomocup managers, which send commands a line at a time.

use std::io::{self, BufRead, Write};

use crate::board::{Board, Colour, POINTS, Point, SIZE};
use crate::computer::{Level, NODES};
use crate::game::Seeds;

/// This leaves room for a slow machine.
const NODES_A_MILLISECOND: u32 = 30;
/// The rules are the same for both colours, so the engine can always take this one.
const OWN: Colour = Colour::Black;

struct Engine {
    board: Board,
    /// The stones so far, between `BOARD` and `DONE`.
    incoming: Option<Result<Board, String>>,
    turn_milliseconds: u32,
    match_milliseconds: u32,
}

fn numbers(text: &str) -> Option<Vec<usize>> {
    text.split(',').map(|number| number.trim().parse().ok()).collect()
}

fn point_in(text: &str) -> Result<Point, String> {
    let point = numbers(text).and_then(|numbers| Point::at(*numbers.first()?, *numbers.get(1)?));
    point.ok_or_else(|| format!("give a point as X,Y, each from 0 to {}", SIZE - 1))
}

fn place(board: &mut Board, text: &str, colour: Colour) -> Result<(), String> {
    let point = point_in(text)?;
    if board.stone(point).is_some() {
        return Err("that point has a stone".into());
    }
    board.set(point, Some(colour));
    Ok(())
}

fn with_stone(mut board: Board, line: &str) -> Result<Board, String> {
    match numbers(line).as_deref() {
        Some([_, _, 1]) => place(&mut board, line, OWN)?,
        Some([_, _, 2]) => place(&mut board, line, OWN.other())?,
        _ => {
            return Err(
                "give each stone as X,Y,1 for the engine's or X,Y,2 for its opponent's".into()
            );
        }
    }
    Ok(board)
}

impl Engine {
    fn play(&mut self) -> Result<String, String> {
        let milliseconds = self.turn_milliseconds.min(self.match_milliseconds / 20);
        let nodes = milliseconds.saturating_mul(NODES_A_MILLISECOND).min(NODES);
        let draws = Seeds::fixed(0).draws(POINTS - self.board.empty_points().count());
        let point =
            Level::Strong.choose(&self.board, OWN, draws, nodes).ok_or("the board is full")?;
        self.board.set(point, Some(OWN));
        Ok(format!("{},{}", point.column(), point.row()))
    }

    /// An empty answer is not sent.
    fn answer(&mut self, command: &str, rest: &str) -> Result<String, String> {
        match (command, self.incoming.take()) {
            ("DONE", Some(board)) => {
                self.board = board?;
                return self.play();
            }
            (_, Some(board)) => {
                self.incoming =
                    Some(board.and_then(|board| with_stone(board, &format!("{command}{rest}"))))
            }
            ("BOARD", _) => self.incoming = Some(Ok(Board::after(&[]))),
            ("START", _) if rest.parse() != Ok(SIZE) => {
                return Err(format!("this engine plays only on a board of size {SIZE}"));
            }
            ("START" | "RESTART", _) => {
                self.board = Board::after(&[]);
                return Ok("OK".into());
            }
            ("TAKEBACK", _) => {
                self.board.set(point_in(rest)?, None);
                return Ok("OK".into());
            }
            ("BEGIN", _) => return self.play(),
            ("TURN", _) => {
                return place(&mut self.board, rest, OWN.other()).and_then(|()| self.play());
            }
            ("INFO", _) => match rest
                .split_once(' ')
                .map(|(key, value)| (key, value.trim().parse()))
            {
                Some(("timeout_turn", Ok(milliseconds))) => self.turn_milliseconds = milliseconds,
                Some(("time_left", Ok(milliseconds))) => self.match_milliseconds = milliseconds,
                _ => {}
            },
            ("ABOUT", _) => {
                return Ok(format!(
                    "name=\"{}\", version=\"{}\"",
                    env!("CARGO_PKG_NAME"),
                    env!("CARGO_PKG_VERSION")
                ));
            }
            _ => return Ok("UNKNOWN that is no command of this engine".into()),
        }
        Ok(String::new())
    }
}

pub fn run(input: impl BufRead, mut output: impl Write) -> io::Result<()> {
    let mut engine = Engine {
        board: Board::after(&[]),
        incoming: None,
        turn_milliseconds: u32::MAX,
        match_milliseconds: u32::MAX,
    };
    // A manager may name a folder in any encoding.
    for line in input.split(b'\n') {
        let line = String::from_utf8_lossy(&line?).trim().to_owned();
        let (command, rest) = line.split_once(' ').unwrap_or((&line, ""));
        let answer = match &*command.to_ascii_uppercase() {
            "END" => break,
            "" => continue,
            command => {
                engine.answer(command, rest.trim()).unwrap_or_else(|cause| format!("ERROR {cause}"))
            }
        };
        if !answer.is_empty() {
            writeln!(output, "{answer}")?;
            output.flush()?;
        }
    }
    Ok(())
}
