use std::fs::{self, File};

use calamine::{Data, Reader, Xlsx};
use serde_json::Value;

use crate::support::{SEEDS, Sandbox, finish, json_lines};

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

fn margin(interval: &Value) -> f64 {
    (number(&interval[1]) - number(&interval[0])) / 2.0
}

/// One step on four cells, so that the return is 8 p⁴ + 2 q⁴ for chances p and q.
const SQUARE: &str = "name = 'square'  # mine\nmax_steps = 1\n[[level]]\nsize = 2\nmin_group = 4\ngem = [\n  \
    { name = 'a', weight = 40, pays = [8] }, # dear\n  { name = 'b', weight = 60, pays = [2] },\n]\n";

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
fn tune_takes_the_nearer_side_of_the_u_and_keeps_comments() {
    let sandbox = Sandbox::new();
    sandbox.write("square.toml", SQUARE);
    // 60% is reached at p = 0.48957 and at p = 0.27539; the first is nearer to 0.4.
    let tuned = sandbox.json("tune square.toml --rtp 60% --tolerance 0.5% --out a.toml");
    assert!(
        (number(&sandbox.json("exact a.toml")["results"][0]["rtp"]) - 0.6).abs() < 0.005,
        "{tuned}"
    );
    let text = sandbox.read("a.toml");
    assert!(
        text.contains("'a', weight = 4") && text.contains("# mine") && text.contains("# dear"),
        "{text}"
    );
    assert_eq!(
        sandbox.json("tune square.toml --rtp 0.6 --tolerance 0.5% --out b.toml --threads 1"),
        tuned
    );
    assert_eq!(sandbox.json("check b.toml")["rules_hash"], tuned["rules_hash"]);

    sandbox.refused("tune square.toml --rtp 20% --out c.toml", "an RTP from 4");
    sandbox.refused("tune square.toml --rtp 60% --hold a --out c.toml", "hold fewer gems");
    sandbox.refused("tune square.toml --rtp 96 --out c.toml", "with its sign");
    assert!(!sandbox.path("c.toml").exists());
}

#[test]
fn tune_reaches_a_journeys_return_and_holds_gems_and_drills() {
    let sandbox = Sandbox::new();
    sandbox
        .ok("tune rules/duobao.toml --journey --rtp 90% --hold amber --tolerance 2% --out t.toml");
    assert!(
        (number(&sandbox.json("simulate t.toml --rounds 3M")["journeys"][0]["rtp"]) - 0.9).abs()
            < 0.02
    );
    let shown = sandbox.ok("check t.toml").split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(
        shown.contains("amber 9.71%")
            && shown.contains("drill 2.91%")
            && !shown.contains("ruby 29.70%"),
        "{shown}"
    );
}

#[test]
fn tune_keeps_weights_by_column_and_for_refills() {
    let sandbox = Sandbox::new();
    let tuned =
        sandbox.json("tune rules/reels.toml --rtp 95% --hit-rate 43% --tolerance 2% --out t.toml");
    assert!((number(&tuned["results"][0]["hit_rate"]) - 0.43).abs() < 0.02);
    let stone =
        sandbox.read("t.toml").lines().find(|line| line.contains("\"stone\"")).unwrap().to_owned();
    assert!(stone.contains(", 0, 0, 0, 0, ") && stone.contains("refill_weight"), "{stone}");
}

#[test]
fn a_sweep_plays_what_simulate_plays_from_ranges_or_a_sheet() {
    let sandbox = Sandbox::new();
    sandbox.write("square.toml", SQUARE);
    sandbox.write("other.toml", SQUARE.replace("40", "42.5"));
    let ranged =
        sandbox.json("sweep square.toml --vary A=40..45:2.5 --rounds 20001")["results"].take();
    assert_eq!(ranged.as_array().unwrap().len(), 4);
    assert_eq!(
        ranged[2]["total_pay"],
        sandbox.json("simulate other.toml --rounds 20001")["results"][0]["total_pay"]
    );
    assert_eq!(ranged[1]["rtp_difference_ci95"], serde_json::json!([0.0, 0.0]));

    sandbox.write("ideas.csv", "\u{feff}Ideas\r\n\r\nName;A\r\n=1+1<b>;42,5%\r\n");
    let listed = sandbox.json("sweep square.toml --configs ideas.csv --rounds 20001 --csv o.csv --plot o.svg --html o.html");
    assert_eq!(listed["results"][1]["rules_hash"], ranged[2]["rules_hash"]);
    assert!(
        sandbox.read("o.csv").contains("\n'=1+1<b>,")
            && sandbox.read("o.html").contains("=1+1&lt;b&gt;")
    );
    assert!(sandbox.read("o.svg").starts_with("<svg"));
    sandbox.write("chances.csv", "ruby,beryl,topaz,sapphire,diamond\n0.3,0.25,0.2,0.15,0.1\n");
    sandbox.refused("sweep duobao --level 3 --configs chances.csv", "from 0.99% to 50.00%");
    let level = "rules/duobao.toml --rounds 20k";
    let swept = sandbox.json(&format!("sweep {level} --level 1 --vary 1=20"))["results"][0].take();
    let leg = sandbox.json(&format!("simulate {level}"))["journeys"][0]["levels"][0].take();
    assert!((number(&swept["rtp_with_bonus"]) - number(&leg["rtp_with_bonus"])).abs() < 1e-9);
    sandbox.refused("sweep square.toml --vary a=0 --vary b=0", "every `weight` is 0");
    sandbox.refused("sweep square.toml --vary a=1..1e9", "over 2000 configs");
    sandbox.refused("sweep --vary ruby=1,2", "choose one with --level");
    sandbox.refused("sweep square.toml --configs ideas.csv --csv ideas.csv", "this command reads");
}

#[test]
fn reports_keep_names_as_text_and_carry_the_command_that_repeats_them() {
    let sandbox = Sandbox::new();
    let result =
        sandbox
            .json("simulate rules/markup.toml --rounds 5000 --nonce 3 --html r.html --xlsx r.xlsx")
            ["results"][0]
            .take();
    let page = sandbox.read("r.html");
    assert!(
        !page.contains("<img")
            && !page.contains("</script")
            && !page.contains("href=")
            && page.contains("&lt;img src=x")
    );
    assert_eq!(page.matches("<svg").count(), 5);
    assert!(page.contains(result["rules_hash"].as_str().unwrap()));

    let mut workbook: Xlsx<_> = calamine::open_workbook(sandbox.path("r.xlsx")).unwrap();
    assert!(workbook.worksheet_formula("Level 1").unwrap().used_cells().next().is_none());
    let [summary, level] =
        ["Summary", "Level 1"].map(|name| workbook.worksheet_range(name).unwrap());
    assert!(level.rows().any(|row| row[0] == "=cmd|' /C calc'!A0"));
    let row = |title: &str| summary.rows().find(|row| row[0] == title).unwrap();
    assert!(
        matches!(row("Level 1")[2], Data::Float(rtp) if (rtp - number(&result["rtp"])).abs() < 1e-12)
    );
    let again = finish(&mut sandbox.shell(&format!("{} --json", row("Reproduce with")[1])));
    assert_eq!(json_lines(&again.stdout)[0]["results"][0], result);
}

#[test]
fn an_export_holds_the_real_rounds_in_the_publish_format() {
    let sandbox = Sandbox::new();
    sandbox.ok("export rules/duobao.toml --level 2 --rounds 900 --out out");
    let said = sandbox.json("export rules/duobao.toml --level 1 --rounds 500 --out out");
    let index: Value = serde_json::from_str(&sandbox.read("out/index.json")).unwrap();
    let file = |field: &str| format!("out/{}", index["modes"][0][field].as_str().unwrap());
    let books = json_lines(
        &String::from_utf8(
            zstd::decode_all(File::open(sandbox.path(&file("events"))).unwrap()).unwrap(),
        )
        .unwrap(),
    );
    let rounds = sandbox.lines(&format!("resolve rules/duobao.toml {SEEDS} --rounds 500"));
    let table: String =
        rounds.iter().zip(1..).map(|(round, id)| format!("{id},1,{}\n", round["pay"])).collect();
    assert_eq!(sandbox.read(&file("weights")), table);
    assert_eq!(
        books
            .iter()
            .map(|book| format!("{},1,{}\n", book["id"], book["payoutMultiplier"]))
            .collect::<String>(),
        table
    );
    for event in books
        .iter()
        .flat_map(|book| book["events"].as_array().unwrap())
        .filter(|event| event["type"] == "tumbleBoard")
    {
        let fresh: usize = event["newSymbols"]
            .as_array()
            .unwrap()
            .iter()
            .map(|reel| reel.as_array().unwrap().len())
            .sum();
        assert_eq!(fresh, event["explodingSymbols"].as_array().unwrap().len());
    }
    assert!(
        (number(&said["books_rtp"])
            - rounds.iter().map(|round| number(&round["pay"])).sum::<f64>() / 50_000.0)
            .abs()
            < 1e-12
    );

    sandbox.write("out/notes.txt", "mine");
    sandbox.refused("export wilds --out out", "already holds notes.txt");
    sandbox.refused("export rules/discards.toml --level 1 --out other", "only tenths");
}

#[test]
fn a_stream_has_what_the_rounds_consume_discards_included() {
    let sandbox = Sandbox::new();
    let rounds = sandbox.lines(&format!("resolve rules/discards.toml {SEEDS} --rounds 20"));
    let gems =
        |round: &Value| round["matrix"].to_string().replace(['[', ']'], "").replace(',', " ");
    let drawn: String = rounds.iter().map(|round| gems(round) + "\n").collect();
    assert_eq!(sandbox.ok("stream gems rules/discards.toml --rounds 20"), drawn);

    finish(&mut sandbox.shell("gemfall stream words rules/discards.toml --rounds 20 > words"));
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
