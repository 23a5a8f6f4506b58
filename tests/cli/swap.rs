use serde_json::{Value, json};

use crate::support::{SEEDS, Sandbox, finish, json_lines, without_receipt};

crate::on_each_ledger!(
    a_repeated_request_for_several_rounds_opens_no_more_than_it_did,
    a_round_is_played_move_by_move_and_shows_no_standby_gem,
);

fn cells(swap: &Value) -> String {
    format!("{} {}", swap[0], swap[1])
}

fn a_round_is_played_move_by_move_and_shows_no_standby_gem(sandbox: Sandbox) {
    let session = sandbox.commit("rules/swap-five.toml");
    let (play, swap) = (format!("play {session} --client-seed a"), format!("swap {session}"));
    sandbox.refused(&swap, "no round awaits a move");
    let mut seen = vec![sandbox.json(&format!("{play} --rounds 3"))];
    assert_eq!(sandbox.json(&format!("{play} --nonce 0")), seen[0]);
    sandbox.refused(&format!("{play} --nonce 0 --stake 500"), "was played at stake 100");
    sandbox.refused(&format!("{play} --nonce 1"), "awaits a move");
    sandbox.refused(&format!("{swap} a1 h8"), "makes no run");
    sandbox.refused(&format!("{swap} a1 i1"), "two cells");

    while let Some(open) = seen.last().unwrap().get("open").cloned() {
        assert_eq!(sandbox.json(&swap)["open"], open);
        assert_eq!(sandbox.json(&format!("log {session} --out live.gfr"))["rounds"], 0);
        assert_eq!(sandbox.run("verify live.gfr --client-seed a").code, 3);
        let line = format!(
            "{swap} {} --nonce 0 --move {}",
            cells(open["legal"].as_array().unwrap().last().unwrap()),
            open["moves"]
        );
        seen.push(sandbox.json(&line));
        assert_eq!(&sandbox.json(&line), seen.last().unwrap());
        sandbox.refused(&format!("{swap} 0 63 --nonce 0 --move {}", open["moves"]), "already");
    }
    let round = seen.pop().unwrap();
    for open in seen.iter().map(|shown| &shown["open"]) {
        let groups = open["steps"]
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|step| step["groups"].as_array().unwrap());
        let cleared: Vec<_> = groups
            .flat_map(|group| group["cells"].as_array().unwrap())
            .map(|cell| cell.as_u64().unwrap() % 8)
            .collect();
        for (column, shown) in open["columns"].as_array().unwrap().iter().enumerate() {
            let fallen = 8 + cleared.iter().filter(|&&other| other == column as u64).count();
            assert_eq!(
                *shown,
                Value::from_iter((0..fallen).map(|row| round["matrix"][row][column].clone()))
            );
        }
        assert!(open.get("matrix").is_none());
    }

    sandbox
        .write("kept.json", seen.iter().chain([&round]).map(Value::to_string).collect::<String>());
    sandbox.ok(&format!("reveal {session} --out s.gfr"));
    assert_eq!(sandbox.json("verify s.gfr --receipts kept.json")["log"]["rounds_receipted"], 1);
    assert_eq!(sandbox.json("replay s.gfr"), without_receipt(round));
    assert!(sandbox.ok("replay s.gfr").contains("move 1: swap "));
}

#[test]
fn a_reveal_finishes_an_open_round_by_the_first_legal_moves() {
    for close in ["reveal S", "close-all --yes"] {
        let sandbox = Sandbox::new();
        let session = sandbox.commit("rules/swap-five.toml");
        sandbox.ok(&format!("play {session} --client-seed a"));
        sandbox.ok(&close.replace('S', &session));
        let seed = sandbox.json(&format!("reveal {session} --out s.gfr"))["server_seed"].take();
        let resolved = sandbox.json(&format!(
            "resolve rules/swap-five.toml --server-seed {seed} --client-seed a --policy first"
        ));
        assert_eq!(sandbox.json("replay s.gfr")["steps"], resolved["steps"]);
        sandbox.refused(&format!("swap {session} a1 a2"), "no round awaits a move");
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn the_keyboard_takes_hints_mistakes_and_moves() {
    let sandbox = Sandbox::new();
    let session = sandbox.commit("rules/swap-five.toml");
    let legal = sandbox.json(&format!("play {session} --client-seed a"))["open"]["legal"][0].take();
    let name = |cell: &Value| {
        format!(
            "{}{}",
            (b'A' + cell.as_u64().unwrap() as u8 % 8) as char,
            cell.as_u64().unwrap() / 8 + 1
        )
    };
    let typed = format!("{} {}", name(&legal[0]), name(&legal[1]));
    let ran =
        finish(&mut sandbox.shell(&format!(
            "printf 'hint\\nnonsense\\na1 c3\\n{typed}\\n' | gemfall swap {session}"
        )));
    assert!(
        ran.stdout.contains(&typed.to_lowercase()) && ran.stdout.contains("4 moves left"),
        "{}",
        ran.stdout
    );
    assert!(
        ran.stderr.contains("two cells") && ran.stderr.contains("costs nothing"),
        "{}",
        ran.stderr
    );
}

#[test]
fn better_policies_pay_more_and_reports_say_that_there_is_no_bound() {
    let sandbox = Sandbox::new();
    let outputs = ["random", "greedy", "lookahead"].map(|policy| {
        sandbox.json(&format!("simulate rules/swap.toml --policy {policy} --rounds 5000"))
    });
    assert!(
        outputs
            .iter()
            .map(|output| output["results"][0]["rtp"].as_f64())
            .is_sorted_by(|a, b| a < b)
    );
    assert!(
        outputs[0]["warnings"].to_string().contains("a lower bound")
            && outputs[0]["policy"] == "random"
    );
    let rounds =
        sandbox.lines(&format!("resolve rules/swap.toml {SEEDS} --policy random --rounds 300"));
    let total: u64 = rounds.iter().map(|round| round["pay"].as_u64().unwrap()).sum();
    assert_eq!(
        sandbox.json("simulate rules/swap.toml --policy random --rounds 300 --tally a")["results"]
            [0]["total_pay"],
        total
    );
    sandbox.ok(
        "simulate rules/swap.toml --nonce 300 --rounds 300 --tally b --html r.html --xlsx r.xlsx",
    );
    sandbox.refused("merge a b", "another policy");
    assert!(
        sandbox.read("r.html").contains("is a lower bound")
            && sandbox.read("r.html").contains("--policy lookahead")
    );
    for command in ["odds", "export --out x"] {
        sandbox.refused(&format!("{command} rules/swap.toml"), "moves");
    }
}

#[test]
fn tune_aims_at_its_policy() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "small.toml",
        sandbox
            .read("rules/swap.toml")
            .replace("size = 8", "size = 5")
            .replace("moves = 5", "moves = 2"),
    );
    sandbox.ok("tune small.toml --policy random --rtp 25% --tolerance 1% --out t.toml");
    let rtp = |policy: &str| {
        sandbox.json(&format!("simulate t.toml --policy {policy} --rounds 100k"))["results"][0]["rtp"].as_f64().unwrap()
    };
    assert!((rtp("random") - 0.25).abs() < 0.01 && rtp("greedy") > 0.27);
}

#[test]
fn an_audit_checks_draws_and_not_the_return() {
    let sandbox = Sandbox::new();
    let session = sandbox.commit("rules/swap-five.toml");
    sandbox.ok(&format!("play {session} --client-seed a"));
    sandbox.ok(&format!("reveal {session}"));
    sandbox.ok("logs --out logs");
    let audit = &json_lines(&sandbox.run("audit logs --json").stdout)[0];
    assert_eq!(
        (&audit["returns"], &audit["closing"], &audit["findings"][0]["kind"]),
        (&json!([]), &json!([]), &json!("return_untested"))
    );
}

fn a_repeated_request_for_several_rounds_opens_no_more_than_it_did(sandbox: Sandbox) {
    sandbox.write("one.toml", sandbox.read("rules/swap.toml").replace("moves = 5", "moves = 1"));
    let session = sandbox.commit("one.toml");
    let request = format!("play {session} --client-seed a --nonce 0 --rounds 300");
    let first = sandbox.lines(&request);
    sandbox.ok(&format!("swap {session} {}", cells(&first.last().unwrap()["open"]["legal"][0])));
    assert_eq!(sandbox.lines(&request).len(), first.len());
    assert_eq!(sandbox.json(&format!("reveal {session}"))["rounds"], first.len());
}
