mod export;
mod order;
mod reports;
mod sweep;
mod tune;

use std::fs;

use serde_json::Value;

use crate::support::{SEEDS, Sandbox, finish};

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

/// One step on four cells, so that the return is 8 p⁴ + 2 q⁴ for chances p and q.
const SQUARE: &str = "name = 'square'  # mine\nmax_steps = 1\n[[level]]\nsize = 2\nmin_group = 4\ngem = [\n  \
    { name = 'a', weight = 40, pays = [8] }, # dear\n  { name = 'b', weight = 60, pays = [2] },\n]\n";

/// Three bet modes and a feature, each with one step on four cells, so that every figure has a closed form.
const MODES: &str = "name = 'modes'\nmax_steps = 1\n
[[level]]\nname = 'base'\nsize = 2\nmin_group = 4\nfeature = 'free'\ngem = [
  { name = 'a', weight = 35, pays = [8] },
  { name = 'b', weight = 50, pays = { 4 = 2 } },
  { name = 's', weight = 15, role = 'scatter', spins = { 2 = 3 } },
]\n
[[level]]\nname = 'ante'\nlike = 'base'\ncost = 1.25\ngem = [{ name = 's', weight = 25 }]\n
[[level]]\nname = 'buy'\nlike = 'base'\ncost = 3\ngem = [{ name = 's', spins = { 0 = 4 } }]\n
[[feature]]\nname = 'free'\nlike = 'base'\ngem = [{ name = 's', weight = 0 }]\n";

/// Cascades with every kind of factor, a scatter that pays, retriggers, and a cap that is often reached.
const RICH: &str = "name = 'rich'\nmax_win = 200\n
[[level]]\nname = 'base'\ncolumns = 4\nrows = 3\nmatch = 'anywhere'\nmin_group = 6\nfeature = 'free'
multipliers = [1, 2]\ngem = [
  { name = 'a', weight = 30, pays = { 6 = 0.2, 8 = 1 } },
  { name = 'b', weight = 25, pays = { 6 = 0.5, 8 = 2 } },
  { name = 'c', weight = 20, pays = { 6 = 1, 8 = 5 } },
  { name = 'd', weight = 15, pays = { 6 = 2, 8 = 20 } },
  { name = 'joker', weight = 2, role = 'wild' },
  { name = 's', weight = 5, role = 'scatter', pays = { 3 = 1, 4 = 5 }, spins = { 3 = 4 } },
]\n
[[level]]\nname = 'buy'\nlike = 'base'\ncost = 20\ngem = [{ name = 's', spins = { 0 = 4 } }]\n
[[feature]]\nname = 'free'\nlike = 'base'\ncell_multipliers = [0, 2]\nkeep = ['multiplier_gems']\ngem = [
  { name = 'orb', weight = 5, role = 'multiplier', values = [{ factor = 2, weight = 3 }, { factor = 10, weight = 1 }] },
]\n";

/// One payline over three strips of 20 stops, in a sheet. It returns 60 (4/20)³ + 5 (6/20)³ + (10/20)³.
fn write_strips_game(sandbox: &Sandbox) {
    let stops = "abcbccacbcabccbcacbc".chars().map(|gem| format!("{gem},{gem},{gem}\n"));
    sandbox.write("strips.csv", stops.collect::<String>());
    sandbox.write(
        "strips.toml",
        "name = 'strips'\nmax_steps = 1\n[[level]]\ncolumns = 3\nrows = 2\nmatch = 'paylines'\n\
         paylines = [[1, 1, 1]]\nmin_group = 3\nreels = [{ strips = 'strips.csv' }]\n\
         gem = [{ name = 'a', pays = [60] }, { name = 'b', pays = [5] }, { name = 'c', pays = [1] }]\n",
    );
}

fn canonical(sandbox: &Sandbox, file: &str) -> Value {
    serde_json::from_str(&sandbox.ok(&format!("check {file} --canonical"))).unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is no list"))
}

#[test]
fn exact_gives_the_closed_form_and_says_what_it_cannot_do() {
    let sandbox = Sandbox::new();
    sandbox.write("square.toml", SQUARE);
    let drop = &sandbox.json("exact square.toml")["results"][0];
    assert!(
        (number(&drop["rtp"]) - 0.464).abs() < 1e-12
            && (number(&drop["hit_probability"]) - 0.1552).abs() < 1e-12
    );
    assert!((number(&drop["groups"][0]["expected"]) - 0.0256).abs() < 1e-12);
    let large = &sandbox.json("exact rules/duobao.toml --level 3")["results"][0];
    assert!(
        large["hit_probability"].is_null()
            && large["notes"][0].to_string().contains("too many states")
    );
    sandbox.refused("exact match3", "matches lines");
}

#[test]
fn a_stream_has_what_the_rounds_consume_discards_included() {
    let sandbox = Sandbox::new();
    let rounds = sandbox.lines(&format!("resolve rules/discards.toml {SEEDS} --rounds 20"));
    let gems =
        |round: &Value| round["matrix"].to_string().replace(['[', ']'], "").replace(',', " ");
    let drawn: String = rounds.iter().map(|round| gems(round) + "\n").collect();
    assert_eq!(sandbox.ok("stream gems rules/discards.toml --rounds 20"), drawn);

    finish(&mut sandbox.pasted("gemfall stream words rules/discards.toml --rounds 20 > words"));
    let bytes = fs::read(sandbox.path("words")).unwrap();
    let tickets =
        bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word) / (u32::MAX / 999_527));
    let from_words: Vec<_> = tickets
        .filter(|&ticket| ticket < 999_527)
        .map(|ticket| if ticket < 499_999 { "1" } else { "2" })
        .collect();
    assert!(
        from_words.len() < bytes.len() / 4
            && from_words == drawn.split_whitespace().collect::<Vec<_>>()
    );
}
