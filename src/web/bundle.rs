//! Joins the ES modules into one script, so that the page is one file and building it needs no npm.
//!
//! It knows two forms only, to which `tests/web/eslint.config.js` holds the modules: a named import
//! on one line, and `export` before a declaration.

macro_rules! modules {
    ($($path:literal,)*) => { &[$(($path, include_str!($path))),*] };
}

const MODULES: &[(&str, &str)] = modules![
    "page/bet-form.js",
    "page/board.js",
    "page/bonus.js",
    "page/built-in.js",
    "page/captions.js",
    "page/check-log.js",
    "page/dom.js",
    "page/downloads.js",
    "page/fields.js",
    "page/findings.js",
    "page/game-picker.js",
    "page/gem-art.js",
    "page/gem-styles.js",
    "page/language.js",
    "page/log-form.js",
    "page/main.js",
    "page/mechanics.js",
    "page/move-bar.js",
    "page/pay-table.js",
    "page/playback.js",
    "page/practice-panel.js",
    "page/practice-start.js",
    "page/preferences.js",
    "page/round-list.js",
    "page/scenes.js",
    "page/seeds-form.js",
    "page/session-card.js",
    "page/session-verdict.js",
    "page/slices.js",
    "page/spin-list.js",
    "page/stage.js",
    "page/swap-picker.js",
    "page/verdict.js",
    "page/viewer.js",
    "page/walls.js",
    "page/wins-panel.js",
    "page/working.js",
    "practice/api.js",
    "practice/checkpoints.js",
    "practice/client.js",
    "practice/offer.js",
    "practice/open-round.js",
    "practice/points.js",
    "practice/session-report.js",
    "practice/session.js",
    "practice/store.js",
    "practice/wins.js",
    "replay/bytes.js",
    "replay/canonical.js",
    "replay/cascade.js",
    "replay/effects.js",
    "replay/form-checks.js",
    "replay/frames.js",
    "replay/journey.js",
    "replay/lines.js",
    "replay/links.js",
    "replay/log.js",
    "replay/matching.js",
    "replay/mechanics-form.js",
    "replay/packed.js",
    "replay/problem.js",
    "replay/replay.js",
    "replay/rules.js",
    "replay/score.js",
    "replay/sha256.js",
    "replay/timeline.js",
    "text/features.js",
    "text/games.js",
    "text/labels.js",
    "text/mechanics.js",
    "text/phrase.js",
    "text/practice.js",
    "text/problems.js",
    "verify/chacha20.js",
    "verify/copies.js",
    "verify/dealing.js",
    "verify/ed25519.js",
    "verify/moves.js",
    "verify/native-ed25519.js",
    "verify/public-log.js",
    "verify/receipts.js",
    "verify/records.js",
    "verify/resolve.js",
    "verify/round.js",
    "verify/seeds.js",
    "verify/sha512.js",
    "verify/statements.js",
    "verify/trace.js",
    "verify/typed.js",
    "verify/verify.js",
];

const ENTRY: &str = "page/main.js";

pub(super) fn script() -> String {
    let modules: String = MODULES.iter().map(|(path, source)| wrap(path, source)).collect();
    format!(
        "\nconst MODULES = {{\n{modules}}};\nconst LOADED = {{}};\n\
         const importModule = (path) => (LOADED[path] ??= MODULES[path]());\n\
         importModule('{ENTRY}');\n"
    )
}

/// A module as a function that returns its exports, under its path.
fn wrap(path: &str, source: &str) -> String {
    let (mut body, mut exports) = (String::new(), Vec::new());
    for line in source.lines() {
        if let Some((names, target)) = import(path, line) {
            body += &format!("const {names} = importModule('{target}');");
        } else if let Some(declaration) = line.strip_prefix("export ") {
            exports.extend(declared_name(declaration));
            body += declaration;
        } else {
            body += line;
        }
        body.push('\n');
    }
    format!("'{path}': () => {{\n{body}return {{ {} }};\n}},\n", exports.join(", "))
}

/// The braces of an import, and the path that it names. Every module is one directory deep.
fn import<'a>(path: &str, line: &'a str) -> Option<(&'a str, String)> {
    let (names, target) =
        line.strip_prefix("import ")?.strip_suffix("';")?.split_once(" from '")?;
    let target = match target.strip_prefix("./") {
        Some(sibling) => format!("{}/{sibling}", path.split_once('/')?.0),
        None => target.strip_prefix("../")?.to_owned(),
    };
    Some((names, target))
}

fn declared_name(declaration: &str) -> Option<&str> {
    declaration
        .split([' ', '*', '('])
        .find(|word| !matches!(*word, "" | "async" | "function" | "class" | "const"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_becomes_a_function() {
        let source = "import { a, b } from './c.js';\nimport { d } from '../e/f.js';\n\
                      export async function* g() {}\nexport const H = 1;\n";
        let expected = "'x/y.js': () => {\nconst { a, b } = importModule('x/c.js');\n\
                        const { d } = importModule('e/f.js');\n\
                        async function* g() {}\nconst H = 1;\nreturn { g, H };\n},\n";
        assert_eq!(wrap("x/y.js", source), expected);
    }

    #[test]
    fn every_import_names_a_listed_module() {
        for (path, source) in MODULES {
            for line in source.lines().filter(|line| line.starts_with("import ")) {
                let (_, target) = import(path, line).expect(line);
                let listed = MODULES.iter().any(|(path, _)| *path == target);
                assert!(listed, "add {target} to MODULES");
            }
        }
    }

    #[test]
    fn nothing_in_the_script_can_end_its_element() {
        let script = script().to_lowercase();
        assert!(!script.contains("</script") && !script.contains("<!--"));
    }
}
