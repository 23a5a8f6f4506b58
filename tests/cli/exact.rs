use serde_json::Value;

use crate::support::Sandbox;

/// Two reels of four stops and one step. The line pays 8 on 1 of the 16 combinations, and 1 on 4.
/// A star on the first reel, which shows at half its stops, wins a free spin on the same reels.
const TWO_REELS: &str =
    "name = 'two'\nmax_steps = 1\n[[level]]\nname = 'base'\nsize = 2\nmin_group = 2
match = 'paylines'\npaylines = [[1, 1]]\nfeature = 'free'
gem = [{ name = 'a', pays = [8] }, { name = 'b', pays = [1] }, { name = 'x', role = 'blocker' },
       { name = 's', role = 'scatter', clears = true, spins = { 1 = 1 } }]
reels = [{ strips = [['a', 'b', 'b', 's'], ['a', 'b', 'b', 'x']] }]
[[feature]]\nname = 'free'\nlike = 'base'\n";

fn is_close(value: &Value, expected: f64) -> bool {
    value.as_f64().is_some_and(|value| (value - expected).abs() < 1e-12)
}

#[test]
fn strips_give_the_whole_rtp_and_every_prize() {
    let sandbox = Sandbox::new();
    sandbox.write("two.toml", TWO_REELS);
    let odds = &sandbox.json("exact two.toml --level base")["results"][0];
    assert!(
        is_close(&odds["whole_rtp"], 1.5) && is_close(&odds["paid_spin"]["rtp"], 0.75),
        "{odds}"
    );
    assert!(is_close(&odds["paid_spin"]["trigger_probability"], 0.5));
    let prizes = odds["paid_spin"]["prizes"].as_array().unwrap();
    let counts: Vec<_> = prizes.iter().map(|prize| [&prize["pay"], &prize["count"]]).collect();
    assert_eq!(counts, [[0, 11], [100, 4], [800, 1]]);
    assert!(sandbox.ok("exact two.toml").contains("whole rounds: RTP 150.000000%"));
}

#[test]
fn a_feature_that_keeps_multipliers_leaves_the_paid_spin_and_a_note() {
    let sandbox = Sandbox::new();
    sandbox.write("kept.toml", format!("{TWO_REELS}multipliers = [1, 2]\nkeep = ['multipliers']"));
    assert!(sandbox.json("exact kept.toml")["results"][0]["whole_rtp"].is_null());
    let text = sandbox.ok("exact kept.toml");
    assert!(
        text.contains("paid spin: RTP 75.000000%") && text.contains("keeps multipliers"),
        "{text}"
    );
}

#[test]
fn weights_have_no_whole_rtp() {
    let odds = &Sandbox::new().json("exact even --level 1")["results"][0];
    assert!(odds.get("whole_rtp") == Some(&Value::Null) && odds["rtp"].is_number());
}

#[test]
fn too_many_stops_are_refused_at_once() {
    let sandbox = Sandbox::new();
    let strips = format!("{:?}", vec![["a", "b"].repeat(80); 5]);
    let level = "columns = 5\nrows = 3\nmin_group = 3\nmatch = 'ways'
        gem = [{ name = 'a', pays = [1] }, { name = 'b', pays = [1] }]";
    sandbox.write(
        "long.toml",
        format!("name = 'long'\n[[level]]\n{level}\nreels = [{{ strips = {strips} }}]"),
    );
    sandbox.refused("exact long.toml", "over 10^11");
}
