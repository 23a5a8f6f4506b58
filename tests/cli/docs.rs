//! Runs the commands in the documentation.
//!
//! A page's `sh tested` blocks run in one shell. If a `text` block comes straight after one, each of
//! its lines must be in that block's output, whatever the spacing; `…` stands for anything.

use std::fs;
use std::path::Path;

use crate::support::{ROOT, Sandbox, finish};

const SEPARATOR: &str = "-- end of block --";

fn blocks(page: &str) -> Vec<(&str, &str)> {
    let tested = page.split("```sh tested\n").skip(1).map(|rest| {
        let (script, after) = rest.split_once("```\n").unwrap();
        let shown = after.strip_prefix("\n```text\n").and_then(|text| text.split("```").next());
        (script, shown.unwrap_or_default())
    });
    tested.collect()
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn run_page(name: &str) {
    let page = fs::read_to_string(Path::new(ROOT).join(name)).unwrap();
    let blocks = blocks(&page);
    assert!(!blocks.is_empty(), "{name} has no tested block");
    let sandbox = Sandbox::new();
    for folder in ["tests/rules", "replays/valid", "replays/invalid", "configs"] {
        sandbox.copy_folder(folder, folder);
    }
    let script: String =
        blocks.iter().map(|(script, _)| format!("{script}echo '{SEPARATOR}'\n")).collect();
    let ran = finish(&mut sandbox.shell(&script));
    assert_eq!(ran.code, 0, "{name}:\n{}{}", ran.stdout, ran.stderr);
    for ((_, shown), output) in blocks.iter().zip(ran.stdout.split(SEPARATOR)) {
        for part in shown.lines().flat_map(|line| line.split('…')) {
            assert!(
                squeezed(output).contains(&squeezed(part)),
                "{name} shows\n{part}\nbut the output is\n{output}"
            );
        }
    }
}

macro_rules! pages {
    ($($test:ident: $page:literal,)*) => {$(
        #[test]
        #[cfg_attr(windows, ignore = "needs a Unix shell")]
        fn $test() {
            run_page($page);
        }
    )*};
}

pages! {
    readme: "README.md",
    specification: "docs/spec.md",
    rules_files: "docs/rules.md",
    features: "docs/features.md",
    effects: "docs/effects.md",
sheets: "docs/sheets.md",
    exact_odds: "docs/exact.md",
    sessions: "docs/sessions.md",
    service: "docs/service.md",
    operations: "docs/operations.md",
    audit: "docs/audit.md",
    workbench: "docs/workbench.md",
    long_runs: "docs/long-runs.md",
    swap_play: "docs/swap.md",
    sample_logs: "replays/README.md",
}

#[test]
fn links_lead_to_files() {
    let docs =
        fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    for path in docs
        .chain([Path::new(ROOT).join("README.md")])
        .filter(|path| path.extension().is_some_and(|end| end == "md"))
    {
        let page = fs::read_to_string(&path).unwrap();
        for link in page.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next()) {
            assert!(
                link.contains("://") || path.with_file_name(link).exists() || link.is_empty(),
                "{}: {link}",
                path.display()
            );
        }
    }
}
