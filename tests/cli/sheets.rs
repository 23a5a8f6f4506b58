//! Sheets as studios keep them, strips from counts, and the way back through a workbook.

use std::process::Command;

use rust_xlsxwriter::{Format, Formula, Workbook};
use serde_json::{Value, json};

use crate::import::workbook;
use crate::support::{Sandbox, finish};

const GAME: &str = "name = 'three'\n[[level]]\ncolumns = 3\nrows = 2\nmatch = 'ways'\nmin_group = 2\ngem = [
  { name = 'plum', weight = 5, pays = [1, 2] }, { name = 'pear', weight = 3, pays = [2, 5] }, { name = 'fig', weight = 2, pays = [3, 9] }]\n";

fn with_game() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("game.toml", GAME);
    sandbox
}

/// The first level after an import.
fn imported(sandbox: &Sandbox, arguments: &str) -> Value {
    sandbox.ok(&format!("import game.toml {arguments} --out new.toml"));
    let canonical = sandbox.ok("check new.toml --canonical");
    serde_json::from_str::<Value>(&canonical).unwrap()["levels"][0].take()
}

fn after_pays(sandbox: &Sandbox, pays: &str) -> Value {
    sandbox.write("pays.csv", pays);
    imported(sandbox, "--pays pays.csv")
}

#[test]
fn a_row_of_zeros_pays_nothing_and_an_x_counts_for_its_cell_alone() {
    let sandbox = with_game();
    assert_eq!(after_pays(&sandbox, "gem,2,3\nplum,0,0\npear,2,5")["gems"][0]["pays"], json!([0]));
    sandbox.write("game.toml", format!("pays_per = 10\n{GAME}"));
    assert_eq!(
        after_pays(&sandbox, "gem,2,3\nplum,10,100x")["gems"][0]["pays"],
        json!([100, 10_000])
    );
    assert_eq!(
        imported(&sandbox, "--pays pays.csv --pays-per 20")["gems"][0]["pays"],
        json!([50, 10_000])
    );
    sandbox.write("pays.csv", "gem,2,3\nplumm,1,2");
    sandbox.refused("import game.toml --pays pays.csv", "did you mean `plum`?");
}

#[test]
fn no_group_clears_for_nothing_after_an_import() {
    let sandbox = with_game();
    let level = after_pays(&sandbox, "gem,2,3\nwild,,50\nplum,-,2\npear,0,5\nfig,3,9");
    let least: Vec<_> = (0..4).map(|gem| level["gems"][gem]["min_group"].as_u64()).collect();
    assert_eq!(least, [Some(3), Some(3), None, Some(3)]);
    assert_eq!(
        (&level["gems"][3]["role"], &level["gems"][3]["pays"]),
        (&json!("wild"), &json!([5000]))
    );
    let level = after_pays(&sandbox, "gem,3\nplum,2\npear,5\nfig,9");
    assert!(level["min_group"] == 3 && level["gems"][0]["min_group"].is_null());
}

#[test]
fn a_range_or_a_defined_name_says_where_the_table_is() {
    let sandbox = with_game();
    let sets = "Base,,,,Free\nR1,R2,R3,,R1,R2,R3\nplum,pear,fig,,fig,fig,fig\npear,fig,plum,,pear,plum,fig";
    let mut book = workbook(&[("Reel sets", sets), ("Reels", sets)]);
    book.define_name("Free", "='Reel sets'!$F$4:$H$6").unwrap();
    book.save(sandbox.path("math.xlsx")).unwrap();
    sandbox.write("sets.csv", sets);
    sandbox.refused(
        "import game.toml --strips math.xlsx#Reels",
        "'math.xlsx#Reels!B3:D6' 'math.xlsx#Reels!F3:H6'",
    );
    for sheet in ["math.xlsx#Reels!F3:H6", "math.xlsx#free", "sets.csv!E:G", "sets.csv!$e$2:$g$4"] {
        let level = imported(&sandbox, &format!("--strips {sheet}"));
        assert_eq!(level["reels"][0]["strips"], json!([[3, 2], [3, 1], [3, 3]]), "{sheet}");
    }
    sandbox.write(
        "side.toml",
        format!("{GAME}side_reel = [{{ columns = [2], strip = 'sets.csv!F2:F4' }}]"),
    );
    assert!(sandbox.ok("check side.toml --canonical").contains("\"strip\":[3,1]"));
}

#[test]
fn strips_of_ids_take_their_names_from_the_pay_table() {
    let sandbox = with_game();
    sandbox.write("pays.csv", "ID,Symbol,2,3\n0,plum,1,2\n1,pear,2,5\n2,fig,3,9");
    sandbox.write("ids.csv", "Pos,Reel 1,Reel 2,Reel 3\n0,2,0,1\n1,0,0,2");
    assert_eq!(
        imported(&sandbox, "--pays pays.csv --strips ids.csv")["reels"][0]["strips"],
        json!([[3, 1], [1, 1], [2, 3]])
    );
    sandbox.write("ids.csv", "0,1,2\n2,0,1\n0,0,2");
    sandbox.refused(
        "import game.toml --pays pays.csv --strips ids.csv",
        "cell A1 (`0`) starts a row that could be headings or stops",
    );
}

#[test]
fn what_a_workbook_hides_or_has_not_worked_out_stops_the_import() {
    let sandbox = with_game();
    let refused = |text: &str, change: &dyn Fn(&mut Workbook), command: &str, words: &str| {
        let mut book = workbook(&[("Sheet", text)]);
        change(&mut book);
        book.save(sandbox.path("math.xlsx")).unwrap();
        sandbox.refused(&format!("{command} math.xlsx"), words);
    };
    let strips = "plum,pear,fig\nfig,fig,fig\npear,fig,plum";
    let hide_row =
        |book: &mut Workbook| _ = book.worksheet_from_index(0).unwrap().set_row_hidden(3).unwrap();
    refused(strips, &hide_row, "import game.toml --strips", "row 4, which is hidden");
    let hide_column = |book: &mut Workbook| {
        _ = book.worksheet_from_index(0).unwrap().set_column_hidden(2).unwrap()
    };
    refused(strips, &hide_column, "import game.toml --strips", "column C, which is hidden");
    let formula = |book: &mut Workbook| {
        _ = book.worksheet_from_index(0).unwrap().write(3, 3, Formula::new("C4*2")).unwrap()
    };
    refused(
        "gem,2,3\nplum,1",
        &formula,
        "import game.toml --pays",
        "cell D4 (`(a formula)`) has no saved value",
    );
    let percent = Format::new().set_num_format("0%");
    let half = |book: &mut Workbook| {
        _ = book.worksheet_from_index(0).unwrap().write_with_format(3, 2, 0.5, &percent).unwrap()
    };
    refused("name,plum,pear,fig\na,0,30,20", &half, "sweep game.toml --configs", "cell C4 (`50%`)");
}

#[test]
fn a_new_game_takes_its_paylines_from_a_sheet() {
    let sandbox = Sandbox::new();
    sandbox.write("pays.csv", "gem,3\nplum,10\npear,40");
    sandbox.write("weights.csv", "plum,2\npear,1");
    let command = "import lines.toml --size 3x2 --match paylines --pays pays.csv --pays-per 20 --weights weights.csv";
    sandbox.refused(command, "--paylines");
    for lines in ["Line,1,2,3\n1,1,1,1\n2,1,2,1", "0,0,0\n0,1,0", "Line 1,1,1,1\nLine 2,1,2,1"] {
        sandbox.write("lines.csv", lines);
        sandbox.ok(&format!("{command} --paylines lines.csv --out new.toml"));
        let canonical = sandbox.ok("check new.toml --canonical");
        assert!(
            canonical.contains("\"paylines\":[[1,1,1],[1,2,1]]")
                && canonical.contains("\"pays\":[50]"),
            "{lines}: {canonical}"
        );
    }
}

#[test]
fn counts_become_strips_with_their_stacks_and_distances() {
    let sandbox = with_game();
    sandbox.write("counts.csv", "gem,R1,R2,R3\nplum,9,6,12\npear,7,8,7\nfig,4,2,1");
    let laid_out = |seed: u32| {
        let level = imported(
            &sandbox,
            &format!("--counts counts.csv --stack plum=3 --apart fig=5 --seed {seed}"),
        );
        serde_json::from_value::<Vec<Vec<u8>>>(level["reels"][0]["strips"].clone()).unwrap()
    };
    assert!(laid_out(0) == laid_out(0) && laid_out(0) != laid_out(1));
    for seed in 0..10 {
        for (strip, counts) in laid_out(seed).iter().zip([[9, 7, 4], [6, 8, 2], [12, 7, 1]]) {
            assert_eq!(
                [1, 2, 3].map(|gem| strip.iter().filter(|&&stop| stop == gem).count()),
                counts
            );
            let twice = strip.repeat(2);
            let runs: Vec<_> = twice.chunk_by(|a, b| a == b).collect();
            assert!(
                runs[1..runs.len() - 1].iter().all(|run| run[0] != 1 || run.len() == 3),
                "{strip:?}"
            );
            assert!(
                twice.windows(5).all(|stops| stops.iter().filter(|&&stop| stop == 3).count() < 2),
                "{strip:?}"
            );
        }
    }
    sandbox.refused(
        "import game.toml --counts counts.csv --stack pear=3",
        "on reel 1, 7 of `pear` make no whole stacks of 3",
    );
    sandbox.refused("import game.toml --counts counts.csv --apart fig=6", "too few");
}

/// Writes each game's workbook, has `save` save them all into the folder `saved`, and imports those.
fn games_come_back(save: impl Fn(&Sandbox, &[String])) {
    let sandbox = Sandbox::new();
    let mut games: Vec<_> = sandbox
        .lines("games")
        .iter()
        .map(|game| game["name"].as_str().unwrap().to_owned())
        .collect();
    for game in &games {
        sandbox.write(&format!("{game}.toml"), sandbox.ok(&format!("games {game}")));
    }
    for game in ["features", "mechanics"] {
        sandbox.write(&format!("{game}.toml"), sandbox.read(&format!("rules/{game}.toml")));
        games.push(game.into());
    }
    games.iter().for_each(|game| _ = sandbox.ok(&format!("check {game}.toml --xlsx {game}.xlsx")));
    save(&sandbox, &games.iter().map(|game| format!("{game}.xlsx")).collect::<Vec<_>>());
    for game in games {
        let text = sandbox.read(&format!("{game}.toml"));
        let hash = sandbox.json(&format!("check {game}.toml"))["rules_hash"].take();
        sandbox.ok(&format!("import {game}.toml --workbook saved/{game}.xlsx"));
        assert_eq!(sandbox.read(&format!("{game}.toml")), text);
        // The workbook also holds all the numbers, and so mends a file in which they are spoilt.
        let spoilt = text.replacen("pays = [", "pays = [100, ", 1).replacen(
            "weight = ",
            "weight = 1",
            usize::from(
                !text.contains("weight = [") && !text.contains("reels") && !text.contains("bonus"),
            ),
        );
        sandbox.write("spoilt.toml", spoilt);
        assert_eq!(
            sandbox.json(&format!("import spoilt.toml --workbook saved/{game}.xlsx"))["rules_hash"],
            hash,
            "{game}"
        );
    }
    sandbox.refused("check ways --xlsx ways.xlsx", "may hold your edits");
}

#[test]
fn an_unedited_workbook_gives_the_same_game() {
    games_come_back(|sandbox, files| {
        std::fs::create_dir(sandbox.path("saved")).unwrap();
        files.iter().for_each(|file| {
            _ = std::fs::copy(sandbox.path(file), sandbox.path("saved").join(file)).unwrap()
        });
    });
}

#[test]
#[ignore = "needs LibreOffice"]
fn a_workbook_that_libreoffice_saved_gives_the_same_game() {
    games_come_back(|sandbox, files| {
        let mut office = Command::new("soffice");
        office.arg(format!("-env:UserInstallation=file://{}", sandbox.path("profile").display()));
        office.args(["--headless", "--convert-to", "xlsx", "--outdir", "saved"]);
        assert_eq!(finish(office.args(files).current_dir(sandbox.path(""))).code, 0);
    });
}
