//! Strong against Easy from varied openings, each played with both colours.

use std::process::ExitCode;
use std::time::Instant;

use gemfall_gomoku::board::{Board, Colour, Point};
use gemfall_gomoku::computer::{Level, NODES};
use gemfall_gomoku::game::Seeds;

/// Two to four stones, anywhere in the middle 7×7.
fn opening(seeds: &Seeds) -> Vec<Point> {
    let (mut draws, mut moves) = (seeds.draws(0), Vec::new());
    let count = 2 + usize::from(draws.up_to(2));
    while moves.len() < count {
        let [column, row] = [(); 2].map(|()| 4 + usize::from(draws.up_to(6)));
        moves.extend(Point::at(column, row).filter(|point| !moves.contains(point)));
    }
    moves
}

/// Gives the winner, and adds the seconds of each of Strong's moves.
fn play(seeds: &Seeds, strong: Colour, seconds: &mut Vec<f64>) -> Option<Colour> {
    let mut moves = opening(seeds);
    loop {
        let (board, colour, start) =
            (Board::after(&moves), Colour::after(moves.len()), Instant::now());
        let level = if colour == strong { Level::Strong } else { Level::Easy };
        let point = level.choose(&board, colour, seeds.draws(moves.len()), NODES)?;
        seconds.extend((colour == strong).then(|| start.elapsed().as_secs_f64()));
        if board.makes_five(point, colour) {
            return Some(colour);
        }
        moves.push(point);
    }
}

fn main() -> ExitCode {
    let mut seconds = Vec::new();
    let [black, white] = Colour::BOTH.map(|strong| {
        (0..100)
            .filter(|&seed| play(&Seeds::fixed(seed), strong, &mut seconds) == Some(strong))
            .count()
    });
    seconds.sort_by(f64::total_cmp);
    let (median, slowest) = (seconds[seconds.len() / 2], seconds[seconds.len() - 1]);
    println!(
        "Strong won {black} of 100 as black and {white} of 100 as white. The target is 180 in all."
    );
    println!(
        "Its {} replies took {median:.3} s at the median and {slowest:.3} s at most. The target is 1 s.",
        seconds.len()
    );
    ExitCode::from(u8::from(black + white < 180 || slowest > 1.0))
}
