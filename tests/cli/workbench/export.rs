use std::collections::BTreeSet;
use std::fs::File;

use serde_json::{Value, json};

use super::{RICH, SQUARE, list, number};
use crate::support::{SEEDS, Sandbox, json_lines};

/// A mode's books, and the weight of each. The table must list the books' ids and pays.
fn read_mode(sandbox: &Sandbox, index: usize) -> (Value, Vec<Value>, Vec<f64>) {
    let mode = serde_json::from_str::<Value>(&sandbox.read("out/index.json")).unwrap()["modes"]
        [index]
        .take();
    let file = |field: &str| format!("out/{}", mode[field].as_str().unwrap());
    let text = zstd::decode_all(File::open(sandbox.path(&file("events"))).unwrap()).unwrap();
    let (books, table) =
        (json_lines(&String::from_utf8(text).unwrap()), sandbox.read(&file("weights")));
    assert_eq!(table.lines().count(), books.len());
    let weights = table.lines().zip(&books).zip(1..).map(|((line, book), id)| {
        let row: Vec<u64> = line.split(',').map(|cell| cell.parse().unwrap()).collect();
        assert!(
            row[0] == id && book["id"] == id && book["payoutMultiplier"] == row[2] && row[1] > 0
        );
        row[1] as f64
    });
    let weights = weights.collect();
    (mode, books, weights)
}

fn weighted_mean(books: &[Value], weights: &[f64], of: impl Fn(f64) -> f64) -> f64 {
    let each = books
        .iter()
        .zip(weights)
        .map(|(book, weight)| weight * of(number(&book["payoutMultiplier"]) / 100.0));
    each.sum::<f64>() / weights.iter().sum::<f64>()
}

/// Plays a book as a client would, keeping a padded board, and holds each event to that board.
fn play(book: &Value, rows: usize, cap: f64) {
    let mut board: Vec<Vec<Value>> = Vec::new();
    let (mut total, mut spin, mut spins, mut spins_won) = (0.0, 0.0, 0.0, 0.0);
    let index = |place: &Value| [&place["reel"], &place["row"]].map(|it| number(it) as usize);
    for (event, position) in list(&book["events"]).iter().zip(0..) {
        let symbol = |place: &Value| {
            let [reel, row] = index(place);
            assert!((1..=rows).contains(&row));
            &board[reel][row]
        };
        assert_eq!(event["index"], position);
        match event["type"].as_str().unwrap() {
            "reveal" => {
                board = list(&event["board"]).iter().map(|reel| list(reel).into()).collect();
                assert!(
                    ["anticipation", "paddingPositions"]
                        .iter()
                        .all(|key| list(&event[key]).len() == board.len())
                );
                assert_eq!(event["gameType"], if spins > 0.0 { "freegame" } else { "basegame" });
            }
            "winInfo" => {
                for win in list(&event["wins"]) {
                    let mut symbols =
                        list(&win["positions"]).iter().chain([&win["meta"]["overlay"]]).map(symbol);
                    assert!(symbols.all(|it| it["name"] == win["symbol"] || it["wild"] == true));
                    let factors = ["winWithoutMult", "globalMult", "clusterMult"]
                        .map(|key| number(&win["meta"][key]));
                    assert_eq!(factors.iter().product::<f64>().min(cap), number(&win["win"]));
                }
                spin += number(&event["totalWin"]);
            }
            "tumbleBoard" => {
                let gone: Vec<_> = list(&event["explodingSymbols"]).iter().map(index).collect();
                for (reel, new) in list(&event["newSymbols"]).iter().enumerate() {
                    let kept = board[reel]
                        .iter()
                        .enumerate()
                        .filter(|(row, _)| !gone.contains(&[reel, *row]));
                    board[reel] =
                        list(new).iter().chain(kept.map(|(_, symbol)| symbol)).cloned().collect();
                }
            }
            "boardMultiplierInfo" => {
                assert!(
                    list(&event["multInfo"]["positions"])
                        .iter()
                        .all(|at| symbol(at)["multiplier"] == at["multiplier"])
                );
                assert_eq!(number(&event["winInfo"]["tumbleWin"]), spin);
                spin *= number(&event["winInfo"]["boardMult"]);
            }
            "setTotalWin" => {
                (total, spin) = (f64::min(total + spin, cap), 0.0);
                assert_eq!(number(&event["amount"]), total);
            }
            "freeSpinTrigger" | "freeSpinRetrigger" => {
                assert!(
                    list(&event["positions"]).iter().all(|place| symbol(place)["scatter"] == true)
                );
                spins_won = number(&event["totalFs"]);
            }
            "updateFreeSpin" => {
                spins += 1.0;
                assert_eq!([number(&event["amount"]), number(&event["total"])], [spins, spins_won]);
            }
            "finalWin" => assert!(
                event["amount"] == book["payoutMultiplier"] && number(&event["amount"]) == total
            ),
            _ => {}
        }
        assert!(board.iter().all(|reel| reel.len() == rows + 2));
    }
    assert!(spins == spins_won || total == cap);
}

#[test]
fn every_mode_has_its_cost_its_declared_rtp_and_books_that_a_client_can_play() {
    let sandbox = Sandbox::new();
    sandbox.write("rich.toml", RICH);
    let (said, mut types) =
        (sandbox.json("export rich.toml --rounds 400 --out out"), BTreeSet::new());
    for (index, (name, cost)) in [("base", 1.0), ("buy", 20.0)].into_iter().enumerate() {
        let (mode, books, weights) = read_mode(&sandbox, index);
        let files = (format!("books_{name}.jsonl.zst"), format!("lookUpTable_{name}_0.csv"));
        assert_eq!(
            mode,
            json!({"name": name, "cost": cost, "events": files.0, "weights": files.1})
        );
        let rtp = weighted_mean(&books, &weights, |pay| pay / cost);
        assert!(
            books.len() == 400
                && (rtp - number(&said["modes"][index]["declared_rtp"])).abs() < 1e-9
        );
        books.iter().for_each(|book| play(book, 3, 20_000.0));
        types.extend(
            books
                .iter()
                .flat_map(|book| list(&book["events"]))
                .map(|event| event["type"].to_string()),
        );
        let last = &books[399];
        let round = sandbox
            .json(&format!("resolve rich.toml {SEEDS} --level {name} --nonce {}", last["nonce"]));
        assert_eq!(round["pay"], last["payoutMultiplier"]);
    }
    assert_eq!(types.len(), 15, "{types:?}");
}

#[test]
fn books_hold_a_prize_rarer_than_their_number_at_its_true_odds() {
    let sandbox = Sandbox::new();
    // `a` pays 1,000 once in 10,000 rounds, which is 10 of the 75.61 points of RTP.
    let rare = SQUARE.replace("40, pays = [8]", "10, pays = [1000]");
    sandbox.write("rare.toml", rare.replace("60, pays = [2]", "90, pays = [1]"));
    let said = sandbox.json("export rare.toml --rounds 3000 --out out");
    let (_, books, weights) = read_mode(&sandbox, 0);
    assert!((weighted_mean(&books, &weights, |pay| pay) - 0.7561).abs() < 1e-9);
    let odds = weighted_mean(&books, &weights, |pay| f64::from(pay == 1000.0));
    assert!((0.5e-4..1.5e-4).contains(&odds), "{odds}");
    assert!(said["warnings"].to_string().contains("96.00% to 96.70%"));

    sandbox.ok("export rare.toml --rounds 100 --rtp 75.5% --out out");
    let (_, books, weights) = read_mode(&sandbox, 0);
    assert!((weighted_mean(&books, &weights, |pay| pay) - 0.755).abs() < 1e-9);
    sandbox.refused("export rare.toml --rounds 100 --rtp 96% --out out", "another game");
}

#[test]
fn an_export_replaces_only_its_own_files_and_only_with_books_that_the_service_takes() {
    let sandbox = Sandbox::new();
    sandbox.ok("export rules/duobao.toml --rounds 100 --out out");
    assert_eq!(read_mode(&sandbox, 2).0["name"], "level3");
    read_mode(&sandbox, 0).1.iter().for_each(|book| play(book, 4, 1e8));
    sandbox.write("fine.toml", SQUARE.replace("[2]", "[2.05]"));
    sandbox.write("dry.toml", SQUARE.replace("60, pays = [2]", "160, role = 'blocker'"));
    for (arguments, words) in [
        ("fine.toml --rounds 100", "only pays in tenths"),
        ("dry.toml --rounds 100", "1 in 50"),
        ("wilds --rounds 11M", "10M books"),
    ] {
        sandbox.refused(&format!("export {arguments} --out out"), words);
        sandbox.refused(&format!("export {arguments} --out new"), words);
    }
    assert!(read_mode(&sandbox, 2).0["name"] == "level3" && !sandbox.path("new").exists());
    for preset in ["orbs", "hotspots", "ways"] {
        sandbox.ok(&format!("export {preset} --rounds 200 --out out"));
    }
    assert!(!sandbox.path("out/books_level3.jsonl.zst").exists());
    sandbox.write("out/books_mine.jsonl.zst", "mine");
    sandbox.refused("export wilds --out out", "already holds books_mine");
    sandbox.refused("export swap --out other", "has moves");
}
