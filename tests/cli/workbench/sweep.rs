use super::{MODES, SQUARE, list, number, write_strips_game};
use crate::support::Sandbox;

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
    sandbox.refused("sweep square.toml --configs ideas.csv --csv ideas.csv", "named twice");
}

#[test]
fn surplus_drills_earn_no_bonus() {
    let sandbox = Sandbox::new();
    let gems = ["a", "b", "c", "e"]
        .map(|name| format!("{{ name = '{name}', weight = 23, pays = [0.5] }},"));
    sandbox.write(
        "drills.toml",
        format!(
            "name = 'b'\nbonus = [{{ weight = 1, pay = 1 }}]\n[[level]]\nsize = 5\nmin_group = 5\nbricks = 3\n\
             gem = [{}{{ name = 'd', weight = 8, role = 'drill' }}]",
            gems.concat()
        ),
    );
    let swept = number(
        &sandbox.json("sweep drills.toml --vary a=23 --rounds 200k")["results"][1]["rtp_with_bonus"],
    );
    let simulated =
        number(&sandbox.json("simulate drills.toml --rounds 200k")["journeys"][0]["rtp"]);
    assert!(
        (swept - simulated).abs() < 1e-9 && (swept - 1.128).abs() < 0.01,
        "{swept} {simulated}"
    );
}

#[test]
fn a_varied_key_acts_as_if_it_were_typed_into_the_file() {
    let sandbox = Sandbox::new();
    sandbox.write("modes.toml", MODES);
    for (vary, old, new) in [
        ("a.pays=9", "[8]", "[9]"),
        ("a.pays.4=9", "[8]", "[9]"),
        ("b.pays.4=2.5", "4 = 2 }", "4 = 2.5 }"),
        ("s.spins.3=7", "2 = 3 }", "2 = 3, 3 = 7 }"),
        ("max_win=10", "max_steps", "max_win = 10\nmax_steps"),
        ("multipliers=2/3", "size = 2", "size = 2\nmultipliers = [2, 3]"),
        ("free.a=60", "weight = 0 }", "weight = 0 }, { name = 'a', weight = 60 }"),
        ("free.cell_multipliers=1/2", "name = 'free'", "name = 'free'\ncell_multipliers = [1, 2]"),
    ] {
        sandbox.write("typed.toml", MODES.replace(old, new));
        let swept =
            sandbox.json(&format!("sweep modes.toml --level base --vary {vary} --rounds 100"));
        assert_eq!(
            swept["results"][1]["rules_hash"],
            sandbox.json("check typed.toml")["rules_hash"],
            "{vary}"
        );
    }
    sandbox.refused("sweep modes.toml --level base --vary a.pays.9=1", "4 to 4 gems");
    sandbox.refused("sweep modes.toml --level base --vary max_wn=1", "max_win");
    sandbox.refused("sweep modes.toml --level base --vary multipliers=1..3", "lists such as");
    write_strips_game(&sandbox);
    sandbox.refused("sweep strips.toml --vary a=1,2", "reel strips");
    let swept = sandbox.json("sweep strips.toml --vary a.pays=60,0 --rounds 20k")["results"].take();
    assert_eq!(swept[1]["rules_hash"], swept[0]["rules_hash"]);
    assert!((number(&swept[2]["rtp_difference"]) + 0.48).abs() < 0.1);
}

#[test]
fn a_sweep_of_a_bet_mode_counts_its_cost_and_its_feature() {
    let sandbox = Sandbox::new();
    sandbox.write("modes.toml", MODES);
    let command = "sweep modes.toml --level ante --vary cost=2.5 --rounds 20k";
    let swept = sandbox.json(&format!("{command} --csv o.csv"))["results"].take();
    let simulated =
        sandbox.json("simulate modes.toml --level ante --rounds 20k")["results"][0].take();
    assert_eq!(swept[0]["feature"], simulated["feature"]);
    let halved = number(&swept[0]["declared_rtp"]) / 2.0;
    let [low, high] = [0, 1].map(|end| number(&list(&swept[1]["rtp_difference_ci95"])[end]));
    assert!(
        (number(&swept[1]["rtp_difference"]) + halved).abs() < 1e-12 && high - low < 0.1 * halved
    );
    assert!(sandbox.read("o.csv").contains(",feature_rtp,trigger_probability,spins_per_trigger\n"));
    assert!(sandbox.ok(command).contains("feature RTP"));
}
