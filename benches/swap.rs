//! Swap play: moves a second for each policy, and the cost of judging one swap as the board grows.

mod support;

use std::hint::black_box;
use std::process::ExitCode;

use gemfall::{Gem, Nonce, Resolver, Rules, Swap};
use support::{Targets, run, seconds};

fn seconds_a_judgement(size: u8) -> f64 {
    let rules = Rules::parse(
        include_str!("../tests/rules/swap.toml").replace("size = 8", &format!("size = {size}")),
    )
    .unwrap();
    let resolver =
        Resolver::new(&rules, 1, &"0".repeat(64).parse().unwrap(), &"bench".parse().unwrap())
            .unwrap();
    let opening = |nonce| {
        resolver.round(nonce).paid_spin.matrix.rows().take(size.into()).flatten().copied().collect()
    };
    let boards: Vec<Vec<Gem>> = Nonce::FIRST.run_of(2000).unwrap().map(opening).collect();
    // The same sixteen cells, far enough from every edge that no line through them is cut short.
    let cells = (2..6).flat_map(|row| (2..6).map(move |column| row * size + column));
    let swaps: Vec<_> = cells
        .flat_map(|cell| [Swap::from([cell, cell + 1]), Swap::from([cell, cell + size])])
        .collect();
    let level = &rules.levels()[0];
    let listed: usize = boards
        .iter()
        .map(|board| {
            Swap::all_legal(level, board).iter().filter(|swap| swaps.contains(swap)).count()
        })
        .sum();
    let laps = (0..20).map(|_| {
        let (took, legal) = seconds(|| {
            boards
                .iter()
                .map(|board| {
                    swaps.iter().filter(|swap| swap.is_legal(level, black_box(board))).count()
                })
                .sum::<usize>()
        });
        assert!(legal == listed && legal > 0);
        took / (boards.len() * swaps.len()) as f64
    });
    laps.fold(f64::MAX, f64::min)
}

fn main() -> ExitCode {
    let mut targets = Targets::default();
    for policy in ["first", "random", "greedy", "lookahead"] {
        let line = format!("simulate tests/rules/swap.toml --policy {policy} --threads 1");
        let [tuned, reference] = ["auto", "reference"].map(|engine| {
            run(&format!("{line} --rounds 2000 --engine {engine}")).json["results"].take()
        });
        assert!(tuned == reference);
        let rates = [(); 4]
            .map(|()| run(&format!("{line} --rounds 200k")))
            .map(|ran| ran.json["results"][0]["moves"].as_f64().unwrap() / ran.cpu_seconds / 1e6);
        let (name, rate) = (format!("8×8, {policy}"), rates.into_iter().fold(0.0, f64::max));
        if policy == "greedy" {
            targets.at_least(&name, rate, "M moves/s", 2.0)
        } else {
            targets.show(&name, rate, "M moves/s")
        }
    }
    let laps = (0..3).map(|_| [8, 16].map(seconds_a_judgement));
    let [small, large] =
        laps.fold([f64::MAX; 2], |best, lap| [best[0].min(lap[0]), best[1].min(lap[1])]);
    targets.show("judging a swap on 8×8", small * 1e9, "ns");
    targets.at_most(
        "the same on 16×16, which has four times the cells",
        large / small,
        "times",
        1.15,
    );
    targets.exit_code()
}
