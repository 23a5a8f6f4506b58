//! Simulates a game in two shards, merges them, and prints its figures beside its exact odds.
//!
//! Run it with `cargo run --release --example simulate`.

use std::error::Error;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use gemfall::{ExactOdds, Nonce, Rules, Simulation, SimulationOptions};

const LEVEL: u8 = 1;
const SHARD_ROUNDS: u64 = 500_000;

fn main() -> Result<(), Box<dyn Error>> {
    let rules = Rules::built_in("duobao").ok_or("no such game")?;
    let options = SimulationOptions::new(SHARD_ROUNDS).level(LEVEL);

    // The callback can stop a run. What was played until then is a whole, shorter run.
    let deadline = Instant::now() + Duration::from_secs(10);
    let until_the_deadline = |rounds| {
        eprint!("\r{rounds} rounds");
        if Instant::now() < deadline { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let mut simulation = Simulation::run(&rules, &options, until_the_deadline)?;
    eprintln!();

    // Another machine could play the next nonces, and send its counts as a tally file.
    let next = options.first_nonce(Nonce::new(simulation.figures()[0].rounds)?);
    let file = Simulation::run(&rules, &next, |_| ControlFlow::Continue(()))?.to_tally_file();
    simulation.merge(&Simulation::from_tally_file(file)?)?;

    for figures in simulation.figures() {
        let [low, high] = figures.declared.ci95.map(|end| 100.0 * end);
        println!("level {}, {} rounds", figures.level, figures.rounds);
        println!("RTP {:.2}% ({low:.2} to {high:.2})", 100.0 * figures.declared.rtp);
        println!("hit rate {:.2}%, SD {:.2}", 100.0 * figures.hit_rate, figures.sd);
    }
    if let Some(rtp) = ExactOdds::of(&rules, LEVEL)?.rtp {
        println!("the first drop alone returns exactly {:.4}%", 100.0 * rtp);
    }
    Ok(())
}
