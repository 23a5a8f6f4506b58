use super::*;
use crate::game::board::{Matrix, Shape};
use crate::game::rules::Rules;
use crate::game::score::Multipliers;
use crate::game::spin::find_groups;

/// Gems 1 and 2 pay their group's size; 3 is a blocker, 4 a wild and 5 a drill.
fn game(top: &str, level: &str) -> Rules {
    let pays = (2..=30).map(|size| size.to_string()).collect::<Vec<_>>();
    let least: usize = level.split("min_group = ").nth(1).unwrap()[..1].parse().unwrap();
    let pays = pays[least - 2..].join(", ");
    Rules::parse(format!(
        r#"name = "test"
        {top}
        [[level]]
        {level}
        gem = [
          {{ name = "a", weight = 1, pays = [{pays}] }},
          {{ name = "b", weight = 1, pays = [{pays}] }},
          {{ name = "stone", weight = 1, role = "blocker" }},
          {{ name = "wild", weight = 1, role = "wild" }},
          {{ name = "drill", weight = 1, role = "drill" }},
        ]"#
    ))
    .unwrap()
}

/// Rows are given top first, between slashes.
fn matrix_file(rows: &str) -> Vec<u8> {
    rows.replace(' ', "")
        .chars()
        .map(|c| if c == '/' { "\n".into() } else { format!("{c} ") })
        .collect::<String>()
        .into()
}

fn forced(rules: &Rules, rows: &str) -> Round {
    Round::from_matrix_file(rules, &rules.levels()[0], &matrix_file(rows)).unwrap()
}

fn clearing(rules: &Rules, rows: &str) -> Vec<Group> {
    let level = &rules.levels()[0];
    let board = Matrix::parse(&matrix_file(rows), level.columns(), &level.gem_names()).unwrap();
    let found = find_groups(level, board.gems());
    found
        .into_iter()
        .map(|(gem, cells)| Multipliers::default().price(level, gem, cells, &[]))
        .collect()
}

fn in_brief(groups: &[Group]) -> String {
    groups
        .iter()
        .map(|group| format!("{}:{:?}", group.gem, group.cells))
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn groups_connect_by_edges_and_never_around_the_board() {
    let rules = game("", "size = 3\nmin_group = 3");
    assert_eq!(in_brief(&clearing(&rules, "331/133/131")), "");
    assert_eq!(in_brief(&clearing(&rules, "222/133/113")), "1:[0, 1, 3] 2:[6, 7, 8]");
}

#[test]
fn drills_clear_alone_and_first() {
    let rules = game("", "size = 3\nmin_group = 3");
    assert_eq!(in_brief(&clearing(&rules, "533/335/111")), "5:[5, 6]");
}

#[test]
fn a_wild_serves_several_gems_and_never_itself() {
    let rules = game("", "size = 3\nmin_group = 3");
    assert_eq!(in_brief(&clearing(&rules, "333/132/142")), "1:[0, 1, 3] 2:[1, 2, 5]");
    assert_eq!(in_brief(&clearing(&rules, "123/333/444")), "");
}

#[test]
fn a_run_of_wilds_alone_joins_nothing() {
    let rules = game("", "size = 3\nmin_group = 3\nmatch = \"lines\"");
    assert_eq!(in_brief(&clearing(&rules, "133/133/444")), "1:[0, 3, 6]");
}

#[test]
fn runs_that_only_touch_are_separate_groups() {
    let rules = game("", "size = 3\nmin_group = 3\nmatch = \"lines\"");
    assert_eq!(in_brief(&clearing(&rules, "113/311/333")), "");
    let wide = game("", "columns = 4\nrows = 2\nmin_group = 3\nmatch = \"lines\"");
    assert_eq!(in_brief(&clearing(&wide, "3111/1113")), "1:[0, 1, 2] 1:[5, 6, 7]");
}

#[test]
fn shapes_are_named() {
    let rules = game("", "size = 3\nmin_group = 3\nmatch = \"lines\"\ndiagonals = true");
    for (rows, shape) in [
        ("333/333/111", Shape::Line),
        ("133/313/331", Shape::Line),
        ("133/133/111", Shape::L),
        ("111/313/313", Shape::T),
        ("313/111/313", Shape::Cross),
        ("131/313/131", Shape::Cross),
        ("331/313/111", Shape::Other),
        ("131/131/111", Shape::Other),
    ] {
        let shapes: Vec<_> = clearing(&rules, rows).iter().map(|group| group.shape).collect();
        assert_eq!(shapes, [Some(shape)], "{rows}");
    }
}

#[test]
fn five_in_a_row_works_across_a_large_board() {
    let rules = game("", "size = 15\nmin_group = 5\nmatch = \"lines\"\ndiagonals = true");
    let row =
        |row: usize| (0..15).map(|c| if row >= 10 && c + row == 24 { '1' } else { '3' }).collect();
    let rows: Vec<String> = (0..15).rev().map(row).collect();
    assert_eq!(in_brief(&clearing(&rules, &rows.join("/"))), "1:[164, 178, 192, 206, 220]");
}

#[test]
fn the_standby_matrix_grows_by_whole_rows_and_keeps_unused_gems() {
    let rules = game("", "size = 2\nmin_group = 2");
    let round = forced(&rules, "11/ 33/31/32 /12/13");
    // Column 0 takes rows 2 and 3, which leaves it none; column 1 still has both.
    assert_eq!(round.paid_spin.steps.len(), 1);
    assert_eq!(round.paid_spin.matrix.height(), 4);
    let frames = round.frames(&rules).unwrap();
    assert_eq!(frames[1].standby.iter().map(Vec::len).collect::<Vec<_>>(), [0, 2]);
}

#[test]
fn drill_steps_do_not_advance_the_multiplier() {
    let rules = game("", "size = 2\nmin_group = 2\nmultipliers = [1, 10]");
    let round = forced(&rules, "33/33/23/23 /53/33 /13/13");
    let pays: Vec<_> =
        round.paid_spin.steps.iter().map(|step| step.groups[0].pay.hundredths()).collect();
    assert_eq!((pays, round.drills), (vec![200, 0], 1));
    let round = forced(&rules, "33/33/23 /53/23 /13/13");
    let pays: Vec<_> =
        round.paid_spin.steps.iter().map(|step| step.groups[0].pay.hundredths()).collect();
    assert_eq!(pays, [200, 0, 2000]);
}

#[test]
fn caps_end_a_round_after_its_refill() {
    let ones = "11/11/11/11/11/11/11/11";
    let round = forced(&game("max_win = 6", "size = 2\nmin_group = 4"), ones);
    assert_eq!(
        (round.pay.hundredths(), round.ended, round.paid_spin.matrix.height()),
        (600, Ending::MaxWin, 6)
    );
    let round = forced(&game("max_steps = 3", "size = 2\nmin_group = 4"), ones);
    assert_eq!((round.pay.hundredths(), round.ended), (1200, Ending::MaxSteps));
    let round = forced(&game("max_steps = 1\nmax_win = 4", "size = 2\nmin_group = 4"), ones);
    assert_eq!(round.ended, Ending::MaxWin);
}

#[test]
fn a_short_matrix_names_the_column_that_ran_out() {
    let rules = game("", "size = 2\nmin_group = 2");
    let error = Round::from_matrix_file(&rules, &rules.levels()[0], &matrix_file("33/31/31"));
    assert!(error.unwrap_err().cause.contains("column 1"));
}
