use std::process::Command;

use calamine::{Data, DataType, Range, Reader, Xlsx};
use rust_xlsxwriter::{Formula, Workbook};

use super::{RICH, SQUARE, list, number, write_strips_game};
use crate::support::{Sandbox, finish, json_lines};

fn open(sandbox: &Sandbox, file: &str) -> Xlsx<impl std::io::Read + std::io::Seek + use<>> {
    calamine::open_workbook::<Xlsx<_>, _>(sandbox.path(file)).unwrap()
}

/// The last number in the first row with this label.
fn figure(sheet: &Range<Data>, label: &str) -> f64 {
    let row = sheet.rows().find(|row| row[0] == label).unwrap_or_else(|| panic!("no row {label}"));
    row.iter().rev().find_map(Data::get_float).unwrap()
}

/// Writes the sheets of a feature game, of a game with an exact first drop, and of one on strips.
fn write_sheets(sandbox: &Sandbox) -> Vec<(String, serde_json::Value)> {
    sandbox.write("rich.toml", RICH);
    sandbox.write("square.toml", SQUARE.replace("max_steps = 1", "max_steps = 3"));
    write_strips_game(sandbox);
    let write = |name| {
        let command = format!("simulate {name}.toml --rounds 5000 --xlsx {name}.xlsx");
        (format!("{name}.xlsx"), sandbox.json(&command)["results"].take())
    };
    ["rich", "square", "strips"].map(write).into()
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
    for (name, _) in workbook.worksheets() {
        let formulas = workbook.worksheet_formula(&name).unwrap();
        assert!(formulas.used_cells().all(|(.., formula)| !formula.contains("cmd")));
    }
    let [summary, level] =
        ["Summary", "Level 1"].map(|name| workbook.worksheet_range(name).unwrap());
    assert!(level.rows().any(|row| row[0] == "=cmd|' /C calc'!A0"));
    let row = |title: &str| summary.rows().find(|row| row[0] == title).unwrap();
    assert!(
        matches!(row("Level 1")[2], Data::Float(rtp) if (rtp - number(&result["declared_rtp"])).abs() < 1e-12)
    );
    let again = finish(&mut sandbox.pasted(&format!("{} --json", row("Reproduce with")[1])));
    assert_eq!(json_lines(&again.stdout)[0]["results"][0], result);
}

#[test]
fn a_sheets_prizes_add_up_to_the_declared_rtp() {
    let sandbox = Sandbox::new();
    for (file, results) in write_sheets(&sandbox) {
        for result in list(&results) {
            let sheet = open(&sandbox, &file)
                .worksheet_range(&format!("Level {}", result["level"]))
                .unwrap();
            // The prizes of strips are counted over the whole cycle, and so need no sampled total.
            let sampled = (file != "strips.xlsx").then_some(("RTP of these rounds", "rtp"));
            for (label, field) in sampled.into_iter().chain([("Declared RTP", "declared_rtp")]) {
                assert!(
                    (figure(&sheet, label) - number(&result[field])).abs() < 1e-9,
                    "{file}: {label}"
                );
            }
            // The band for 100 million rounds is little more than the declared RTP's own interval.
            let band = sheet.rows().rfind(|row| row[1] == 1e8).unwrap();
            let ends = [3, 5].map(|column| band[column].get_float().unwrap());
            assert!(
                [0, 1]
                    .iter()
                    .all(|&end| (ends[end] - number(&result["declared_rtp_ci95"][end])).abs()
                        < 0.002)
            );
        }
    }
    assert!(
        figure(
            &open(&sandbox, "rich.xlsx").worksheet_range("Level 2").unwrap(),
            "Less what the cap cut"
        ) > 0.0
    );
    let square = open(&sandbox, "square.xlsx").worksheet_range("Level 1").unwrap();
    assert!((figure(&square, "Plus the exact first drop") - 0.464).abs() < 1e-12);
    let strips = open(&sandbox, "strips.xlsx").worksheet_range("Level 1 gems").unwrap();
    assert!(figure(&strips, "a") == 0.2 && strips.rows().any(|row| row[..2] == ["Stop 20", "c"]));
}

#[test]
fn no_prize_is_rarer_with_cascades_than_on_the_first_drop() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "game.toml",
        SQUARE
            .replace("max_steps = 1\n[[level]]\nsize = 2", "max_steps = 2\n[[level]]\nsize = 3")
            .replace("[8]", "[1, 2, 3, 4, 5, 6]"),
    );
    sandbox.ok("simulate game.toml --rounds 2000 --xlsx par.xlsx");
    let sheet = open(&sandbox, "par.xlsx").worksheet_range("Level 1").unwrap();
    let odds = sheet.rows().skip_while(|row| row[0] != "Odds of the paid spin's prizes");
    let pairs: Vec<_> = odds.filter_map(|row| row[3].get_float().zip(row[7].get_float())).collect();
    assert!(
        pairs.len() == 7 && pairs.iter().all(|(cascades, first)| cascades >= first),
        "{pairs:?}"
    );
}

#[test]
#[ignore = "needs LibreOffice Calc"]
fn libreoffice_recalculates_every_formula_to_its_stored_value() {
    let sandbox = Sandbox::new();
    let files: Vec<_> = write_sheets(&sandbox).into_iter().map(|(file, _)| file).collect();
    // A wrong stored value shows that the program calculates, and does not just copy.
    let mut control = Workbook::new();
    control.add_worksheet().write_formula(0, 0, Formula::new("2*3").set_result("7")).unwrap();
    control.save(sandbox.path("control.xlsx")).unwrap();
    std::fs::create_dir_all(sandbox.path("profile/user")).unwrap();
    sandbox.write(
        "profile/user/registrymodifications.xcu",
        r#"<?xml version="1.0"?><oor:items xmlns:oor="http://openoffice.org/2001/registry">
           <item oor:path="/org.openoffice.Office.Calc/Formula/Load">
           <prop oor:name="OOXMLRecalcMode" oor:op="fuse"><value>0</value></prop></item></oor:items>"#,
    );
    let mut office = Command::new("soffice");
    office.arg(format!("-env:UserInstallation=file://{}", sandbox.path("profile").display()));
    office.args(["--headless", "--convert-to", "xlsx", "--outdir", "again", "control.xlsx"]);
    assert_eq!(finish(office.args(&files).current_dir(sandbox.path(""))).code, 0);
    assert_eq!(open(&sandbox, "again/control.xlsx").worksheets()[0].1[(0, 0)], 6.0);

    for file in files {
        let (mut ours, mut theirs) =
            (open(&sandbox, &file), open(&sandbox, &format!("again/{file}")));
        assert!(theirs.worksheet_formula("Level 1").unwrap().used_cells().count() > 40);
        for ((name, stored), (_, calculated)) in ours.worksheets().iter().zip(theirs.worksheets()) {
            for (row, column, stored) in stored.used_cells().filter(|(.., cell)| cell.is_float()) {
                let (stored, calculated) =
                    (stored.get_float().unwrap(), &calculated[(row, column)]);
                let is_same = calculated
                    .get_float()
                    .is_some_and(|it| (it - stored).abs() <= 1e-10 * stored.abs());
                assert!(is_same, "{file}, {name}, {row}, {column}: {stored} became {calculated}");
            }
        }
    }
}

#[test]
fn a_page_shows_features_and_wilds_and_says_nothing_of_absent_drills() {
    let sandbox = Sandbox::new();
    sandbox.write("rich.toml", RICH);
    sandbox.ok("simulate rich.toml --level base --rounds 5000 --html r.html");
    let page = sandbox.read("r.html");
    for words in [
        "level 1 (base)",
        "RTP by gem and size in free spins",
        "Wins of a feature",
        "Multiplier gems add",
    ] {
        assert!(page.contains(words), "{words}");
    }
    let sensitivity =
        page.split("aria-label=\"Sensitivity\"").nth(1).unwrap().split("</svg>").next();
    assert!(sensitivity.unwrap().contains("joker") && !page.to_lowercase().contains("drill"));
}

#[test]
fn a_sheet_counts_the_whole_cycle_of_strips_and_its_command_keeps_the_precision() {
    let sandbox = Sandbox::new();
    write_strips_game(&sandbox);
    sandbox.ok("simulate strips.toml --precision 1% --xlsx par.xlsx");
    let [summary, level] = ["Summary", "Level 1"]
        .map(|name| open(&sandbox, "par.xlsx").worksheet_range(name).unwrap());
    let times = |gem: &str| level.rows().find(|row| row[0] == gem).unwrap()[5].get_float();
    assert_eq!(["a", "b", "c"].map(times), [64.0, 216.0, 1000.0].map(Some));
    assert_eq!(figure(&level, "Combinations of stops"), 8000.0);
    let square: f64 = (64.0 * 3600.0 + 216.0 * 25.0 + 1000.0) / 8000.0;
    assert!((figure(&level, "Exact SD, in costs") - (square - 0.74 * 0.74).sqrt()).abs() < 1e-9);
    let command = summary.rows().find(|row| row[0] == "Reproduce with").unwrap()[1].to_string();
    assert!(command.contains("--precision 1%"), "{command}");
    assert!(!summary.used_cells().any(|(.., cell)| cell.to_string().contains("max_win")));
}

#[test]
fn a_sheet_has_no_band_above_the_cap_and_its_top_prize_may_be_a_scatters() {
    let sandbox = Sandbox::new();
    sandbox.write("rich.toml", RICH.replace("4 = 5 }, spins", "4 = 150 }, spins"));
    sandbox.ok("simulate rich.toml --rounds 5000 --odds-rounds 100k --xlsx par.xlsx");
    let texts = |name| {
        open(&sandbox, "par.xlsx")
            .worksheet_range(name)
            .unwrap()
            .used_cells()
            .map(|(.., cell)| format!("{cell}\n"))
            .collect::<String>()
    };
    assert!(
        texts("Level 1").contains("100× to under 200×") && !texts("Level 1").contains("500× to")
    );
    assert!(texts("Summary").contains("150×"), "{}", texts("Summary"));
}
