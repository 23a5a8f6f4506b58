//! How often `audit` catches a cheating operator, and how often it accuses an honest one.

#[path = "../tests/cli/operator.rs"]
mod operator;
mod support;

use std::process::{Command, ExitCode};
use std::sync::Arc;

use gemfall::Rules;
use operator::Operator;
use support::{BINARY, Targets};

fn main() -> ExitCode {
    let mut targets = Targets::default();
    let rules = Arc::new(Rules::parse(include_str!("../tests/rules/duobao.toml")).unwrap());
    let percent_failed = |audits: u32, dodges, seeds_tried| {
        let fails = |number: &u32| {
            let (folder, name) =
                (tempfile::tempdir().unwrap(), format!("{dodges}/{seeds_tried}/{number}"));
            Operator {
                rules: Arc::clone(&rules),
                name,
                sessions: 500,
                rounds: 100,
                dodges,
                seeds_tried,
            }
            .write_logs(folder.path());
            let code = Command::new(BINARY)
                .arg("audit")
                .arg(folder.path())
                .output()
                .unwrap()
                .status
                .code();
            assert!(matches!(code, Some(0 | 1)));
            code == Some(1)
        };
        100.0 * (0..audits).filter(fails).count() as f64 / f64::from(audits)
    };
    println!("Each audit has 500 sessions of 100 rounds.");
    for dodges in [10, 25, 50, 100] {
        targets.show(
            &format!("closes before {dodges}% of wins of 100× or more, 20 audits"),
            percent_failed(20, dodges, 1),
            "% caught",
        );
    }
    targets.show(
        "takes the worse of two server seeds, 20 audits",
        percent_failed(20, 0, 2),
        "% caught",
    );
    targets.at_most("honest, 200 audits", percent_failed(200, 0, 1), "% accused", 1.0);
    targets.exit_code()
}
