//! Which bets a server takes: its rules on offer, their limits, and currencies.

use serde_json::{Value, json};

use super::back_office::{PLAIN, configured, list};
use super::client::{Answer, QUICK, Server, Session, assert_fits};
use crate::support::Sandbox;

crate::on_each_ledger!(
    each_currency_has_its_own_limits_progress_and_sums,
    a_withdrawn_game_finishes_what_is_paid_for_and_takes_no_new_bet,
);

fn bet(server: &Server, session: &Session, nonce: u64, stake: u64) -> Answer {
    let bet = json!({"nonce": nonce, "stake": stake, "client_seed": "a"});
    post(server, &format!("{}/rounds", session.path), bet)
}

fn post(server: &Server, path: &str, body: Value) -> Answer {
    server.call(&server.api_key, path, &body)
}

fn a_withdrawn_game_finishes_what_is_paid_for_and_takes_no_new_bet(sandbox: Sandbox) {
    let server = Server::start(
        &sandbox,
        &format!("{QUICK} --allow-skill").replace(".toml", ".toml rules/swap.toml"),
    );
    let (session, swapping) =
        (server.commit(), Session::new(server.ok("/v1/sessions", &json!({"game": "swap"}))));
    let played = bet(&server, &session, 0, 5000).rounds();
    let open = bet(&server, &swapping, 0, 100).json["open"].take();
    drop(server);
    sandbox.write("new.toml", sandbox.read("rules/duobao.toml").replace("[2, 4,", "[1, 1,"));
    let server = configured(&sandbox, "[[game]]\nrules = 'new.toml'");
    bet(&server, &session, 1, 100).assert_refused(409, "not_on_offer");
    post(&server, &format!("{}/rotate", session.path), json!({}))
        .assert_refused(409, "not_on_offer");
    assert_eq!(bet(&server, &session, 0, 5000).rounds(), played);
    assert_eq!(server.ok(&format!("{}/reveal", session.path), &json!({}))["revealed"], true);

    let waiting = list(&server, "/v1/sessions?awaiting_move=true", "sessions");
    assert_eq!((waiting.len(), &waiting[0]["open"]["cost"]), (1, &100.into()));
    assert_eq!(server.ok(&format!("{}/rounds", swapping.path), &Value::Null)["open"], open);
    let open_costs = || {
        sandbox.lines("report").iter().map(|line| line["open_cost"].as_u64().unwrap()).sum::<u64>()
    };
    assert_eq!(open_costs(), 100);
    server.ok(
        &format!("{}/rounds/0/moves", swapping.path),
        &json!({"move": 0, "swap": open["legal"][0]}),
    );
    let revealed = [(); 2].map(|()| server.ok(&format!("{}/reveal", swapping.path), &json!({})));
    assert_fits(&revealed[0], "RevealedSession");
    assert_eq!(
        revealed[0]["finished_round"],
        server.ok(&format!("{}/rounds/0", swapping.path), &Value::Null)
    );
    assert_eq!((&revealed[0], open_costs()), (&revealed[1], 0));
}

#[test]
fn old_rules_can_stay_on_offer_for_their_players_with_their_own_limits() {
    let sandbox = Sandbox::new();
    let session = Server::start(&sandbox, QUICK).commit();
    sandbox.write("new.toml", sandbox.read("rules/duobao.toml").replace("[2, 4,", "[1, 1,"));
    let old = "[[game]]\nrules = 'rules/duobao.toml'\nexisting_players_only = true\nmin_stake = 15\nmax_stake = 1005";
    let server = configured(&sandbox, &format!("{old}\n[[game]]\nrules = 'new.toml'"));
    let game = &list(&server, "/v1/games", "games_for_existing_players")[0];
    assert_eq!((&game["min_stake"], &game["max_stake"]), (&20.into(), &1000.into()));
    for stake in [10, 1010] {
        bet(&server, &session, 0, stake).assert_refused(409, "stake_limit");
    }
    assert_eq!(bet(&server, &session, 0, 20).status, 200);
    let next =
        Session::new(server.ok(&format!("{}/rotate", session.path), &json!({}))["next"].take());
    assert_eq!(bet(&server, &next, 0, 1000).status, 200);
    let hash = &session.opened["rules_hash"];
    post(&server, "/v1/sessions", json!({"game": hash})).assert_refused(409, "not_on_offer");
    for body in [json!({}), json!({"game": "duobao"})] {
        assert_ne!(&server.ok("/v1/sessions", &body)["rules_hash"], hash);
    }
}

#[test]
fn a_feature_buy_is_held_to_the_limit_on_cost_which_is_max_stake_unless_set() {
    for (limit, most_stake) in [("", 40), ("max_cost = 10000", 100)] {
        let sandbox = Sandbox::new();
        let server =
            configured(&sandbox, &format!("[[game]]\nrules = 'orbs'\nmax_stake = 4000\n{limit}"));
        let session = server.commit();
        assert_eq!(session.opened["modes"][2], json!({"level": 3, "name": "buy", "cost": 10_000}));
        let buy = |stake: u64| {
            let bet = json!({"nonce": 0, "stake": stake, "level": "buy", "client_seed": "a"});
            post(&server, &format!("{}/rounds", session.path), bet)
        };
        buy(most_stake + 20).assert_refused(409, "cost_limit");
        assert_eq!(buy(most_stake).rounds()[0]["cost"], 100 * most_stake);
    }
}

fn each_currency_has_its_own_limits_progress_and_sums(sandbox: Sandbox) {
    sandbox.write("plain.toml", PLAIN);
    let currencies = "currency.EUR = {}\ncurrency.IDR = { min_stake = 1000, max_stake = 900000 }";
    let server = configured(
        &sandbox,
        &format!("[[game]]\nrules = 'plain.toml'\nmax_stake = 500\n{currencies}"),
    );
    post(&server, "/v1/sessions", json!({})).assert_refused(422, "invalid");
    post(&server, "/v1/sessions", json!({"currency": "../x"})).assert_refused(422, "invalid");
    post(&server, "/v1/sessions", json!({"currency": "USD"})).assert_refused(409, "not_on_offer");
    for (currency, stake, other_stake) in [("EUR", 10, 1700), ("IDR", 1700, 10)] {
        let session = Session::new(server.ok("/v1/sessions", &json!({"currency": currency})));
        bet(&server, &session, 0, other_stake).assert_refused(409, "stake_limit");
        bet(&server, &session, 0, stake).rounds();
        let next = server.ok(&format!("{}/rotate", session.path), &json!({}))["next"].take();
        assert_eq!(next["currency"], currency);
        server
            .ok(&format!("/v1/sessions/{}/reveal", next["session"].as_str().unwrap()), &json!({}));
        sandbox.refused(
            &format!("commit --after {} --currency USD", next["session"]),
            "progress stays in its own",
        );
        assert_eq!(
            list(&server, &format!("/v1/sessions?currency={currency}"), "sessions").len(),
            2
        );
        let metrics =
            String::from_utf8(server.call(&server.api_key, "/metrics", &Value::Null).bytes)
                .unwrap();
        let end = format!(",currency=\"{currency}\"}} {stake}");
        assert!(
            metrics.lines().any(|line| line.starts_with("gemfall_staked") && line.ends_with(&end)),
            "{metrics}"
        );
    }
    sandbox.ok("logs --out logs");
    let audited = crate::audit::audit(&sandbox, "logs").1["returns"].as_array().unwrap().clone();
    let listed = list(&server, "/v1/rounds", "rounds");
    for (lines, cost) in
        [(sandbox.lines("report"), "total_cost"), (audited, "total_cost"), (listed, "cost")]
    {
        let sums: Vec<_> = lines.iter().map(|line| json!([line["currency"], line[cost]])).collect();
        assert_eq!(sums, [json!(["EUR", 10]), json!(["IDR", 1700])]);
    }
}
