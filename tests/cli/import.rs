//! Pays, weights and strips as spreadsheets save them.

use std::io::{Cursor, Write};

use encoding_rs::{GBK, WINDOWS_1252};
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};

use crate::support::Sandbox;

const PAYS: &str = "gem,8-9,10-11,12+\njade,0.25,0.75,2\nagate,1,2.5,1000\n";
const WEIGHTS: &str = "jade,30\nagate,20\nwild,1\n";
const BY_HAND: &str =
    "name = 'mine'\n[[level]]\ncolumns = 6\nrows = 5\nmatch = 'anywhere'\nmin_group = 8\ngem = [
    { name = 'jade', weight = 30, pays = [0.25, 0.25, 0.75, 0.75, 2] }, # common
    { name = 'agate', weight = 20, pays = [1, 1, 2.5, 2.5, 1000] },
    { name = 'wild', weight = 1, role = 'wild' },\n]\n";
const NEW: &str = "import mine.toml --size 6x5 --match anywhere";

fn canonical_of(text: &str) -> String {
    gemfall::Rules::parse(text).unwrap().canonical().into()
}

fn imported(pays: &str, weights: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("pays.csv", pays);
    sandbox.write("weights.csv", weights);
    sandbox.ok(&format!("{NEW} --pays pays.csv --weights weights.csv"));
    canonical_of(&sandbox.read("mine.toml"))
}

/// Each sheet is given as CSV without quotes. Numbers become numbers.
pub fn workbook(sheets: &[(&str, &str)]) -> Workbook {
    let mut workbook = Workbook::new();
    for (name, text) in sheets {
        let sheet = workbook.add_worksheet().set_name(*name).unwrap();
        for (line, row) in text.lines().zip(2..) {
            for (cell, column) in line.split(',').zip(1..) {
                match cell.parse::<f64>() {
                    Ok(number) => sheet.write(row, column, number),
                    Err(_) => sheet.write(row, column, cell),
                }
                .unwrap();
            }
        }
    }
    workbook
}

#[test]
fn pays_read_alike_in_every_layout() {
    for pays in [
        PAYS,
        "Pay table\n\n;jade;agate\r\n12+;2x;1.000x\r\n10–11;0,75x;2,5x\r\n8–9;0,25x;1x\r\n",
        "No.\tSymbol\t7\t8\t10\t12 or more\tNotes\n1\tjade\t0\t×0.25\t×0.75\t×2\tlow\n2\tagate\t-\t1\t2.5\t1,000\n3\twild\n",
        "Count 8,Match 10,pay12,gem\n0.25,0.75,2,jade\n1,2.5,1000,agate",
        "Details,Values,,\nSymbol,8-of-a-kind,10 in a row,12.0\njade,0.25,0.75,2\nagate,1,2.5,1000",
        "Symbol,Pays,Pays,Pays,Weight\n,8 of,10 OAK,x12,\njade,0.25,0.75,2,30\nagate,1,2.5,1000,20",
        "symbol,count,pay\njade,8,0.25\njade,12,2\njade,10,0.75\nagate,8,1\nagate,10,2.5\nagate,12,1000",
        "Pay table,,,\nBase bet,20,,\n,,,\nSymbol,8,10,12,,Stars,Spins\njade,5,15,2x,,3,10\nagate,20,50,20000\n\nAll wins add up",
    ] {
        assert_eq!(imported(pays, WEIGHTS), canonical_of(BY_HAND), "{pays}");
    }
}

#[test]
fn weights_read_alike_in_every_layout() {
    for weights in [
        "Jade,Agate,wild,Total\n30,20,1,51\n",
        "Symbol;Weight;%\njade;30;58,8%\nagate;20;39,2%\nwild;1;2,0%\nTotal;51;100%\n",
        ",1,2,3,4,5,6\njade,30,30,30,30,30,30\nagate,20,20,20,20,20,20\nwild,1,1,1,1,1,1\n",
        "jade,0.588235294\nagate,0.392156863\nwild,0.019607843\n",
        "Symbol,Weight,Pay 1,Pay 2,Pay 3,Pay 4,Pay 5\njade,30,1,2,3,4,5\nagate,20,1,2,3,4,5\nwild,1",
        "weight,gem\n30,jade\n20,agate\n1,wild",
    ] {
        assert_eq!(imported(PAYS, weights), canonical_of(BY_HAND), "{weights}");
    }
}

#[test]
fn a_heading_says_which_reel_its_weights_are_for() {
    let weights = |rows: [&str; 2]| {
        let text = format!("gem,{}\njade,{}\nagate,9,9,9,9,9,9\n", rows[0], rows[1]);
        imported(PAYS, &text)
    };
    assert_eq!(
        weights(["R6,R5,R4,R3,R2,R1", "16,15,14,13,12,11"]),
        weights(["R1,R2,R3,R4,R5,R6", "11,12,13,14,15,16"])
    );
}

#[test]
fn what_could_be_misread_is_refused_and_nothing_is_written() {
    let sandbox = Sandbox::new();
    for (pays, weights, words) in [
        ("gem,8-9,11+\njade,1,2", WEIGHTS, "size 10 has no entry"),
        ("gem,9-Aug,10+\njade,1,2", WEIGHTS, "cell B1 (`9-Aug`) starts numbers that are not pays"),
        ("gem,8,9,10\njade,1,,2", WEIGHTS, "cell C2 (``) is blank between two pays"),
        ("gem,8,9\njade,1,#REF!", WEIGHTS, "cell C2 (`#REF!`) is not a pay"),
        ("gem,8,9\njade,1,2\njade,2,3", WEIGHTS, "listed twice"),
        ("gem,8,9\njade,0.001,2\nagate,1,2", WEIGHTS, "whole number of hundredths"),
        ("gem,8,9\njade,200,1.200", WEIGHTS, "cell C2 (`1.200`) has a mark"),
        ("gem,8,9,Bonus\njade,1,2,5", WEIGHTS, "cell D1 (`Bonus`)"),
        ("gem,8\njade,1\n\ngem,8\nagate,2", WEIGHTS, "'pays.csv!A1:B2' 'pays.csv!A4:B5'"),
        (PAYS, "gem,weight,cost\njade,30,1\nagate,20,2", "cell C1 (`cost`)"),
        (PAYS, "jade,50%\nagate,20\nwild,1", "cell B1 (`50%`)"),
        (PAYS, "jade,30\nagat,20", "did you mean `agate`?"),
        (PAYS, "jade,30\nwild,20", "no number for `agate`"),
        (PAYS, "jade,30\nagate,20\nW,1", "--role W=wild"),
        (PAYS, "jade,30,1\nagate,20,1", "one for each of the 6 columns"),
    ] {
        sandbox.write("pays.csv", pays);
        sandbox.write("weights.csv", weights);
        sandbox.refused(&format!("{NEW} --pays pays.csv --weights weights.csv"), words);
        assert!(!sandbox.path("mine.toml").exists());
    }
}

#[test]
fn an_update_keeps_comments_and_the_files_units() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "mine.toml",
        format!("pays_per = 10\n{}", BY_HAND.replace("0.25", "1").replace("0.75", "1")),
    );
    sandbox.write("pays.csv", "gem,8,9+\nJade,0.5x,2x\n");
    sandbox
        .write("strips.csv", "R1,R2,R3,R4,R5,R6\njade,W,jade,jade,jade,jade\nagate,agate,,wild\n");
    sandbox.ok("import mine.toml --pays pays.csv --strips strips.csv --role W=blocker");
    assert!(sandbox.read("mine.toml").contains("# common"));
    let canonical = canonical_of(&sandbox.read("mine.toml"));
    for part in
        [r#"{"name":"jade","pays":[50,200]}"#, r#""strips":[[1,2],[4,2],[1],[1,3],[1],[1]]"#]
    {
        assert!(canonical.contains(part), "{canonical}");
    }
    sandbox.refused("import mine.toml --strips strips.csv --reel-set 3", "in order");
    sandbox.refused(&format!("{NEW} --pays pays.csv"), "--size is for a new game");
}

#[test]
fn a_feature_takes_strips_of_its_own_from_an_import() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "strips.csv",
        "jade,agate,star,orb\nstone,stone,stone,stone\namber,jade,jade,jade\n",
    );
    sandbox.refused("import rules/features.toml --strips strips.csv", "--level");
    sandbox.ok("import rules/features.toml --level free --strips strips.csv --out new.toml");
    let [old, new] = ["rules/features.toml", "new.toml"]
        .map(|file| gemfall::Rules::parse(sandbox.read(file)).unwrap());
    assert!(
        old.levels() == new.levels()
            && new.canonical().contains("[[1,6,3],[2,6,1],[4,6,1],[5,6,1]]")
    );
}

#[test]
fn a_workbook_serves_wherever_csv_does() {
    let sandbox = Sandbox::new();
    let sheets = [
        ("Pays", PAYS),
        ("Weights", WEIGHTS),
        ("Reel strips", "jade,agate\nagate,agate"),
        ("Ideas", "name,jade,agate\nmore jade,1.125,0.5"),
        ("Board", "jade,2\n2,jade"),
    ];
    workbook(&sheets).save(sandbox.path("math#1.xlsx")).unwrap();
    let ran = sandbox.run(&format!("{NEW} --pays math#1.xlsx --weights math#1.xlsx#weights"));
    assert!(ran.stderr.contains("its first sheet, \"Pays\", was read"), "{}", ran.stderr);
    assert_eq!(canonical_of(&sandbox.read("mine.toml")), canonical_of(BY_HAND));
    sandbox.refused("import mine.toml --pays math#1.xlsx#Pay", "did you mean `Pays`?");
    sandbox.refused("check math#1.xlsx", "`gemfall import`");

    let small = "name = 't'\n[[level]]\nsize = 2\nmin_group = 4\n\
                 gem = [{ name = 'jade', pays = [1] }, { name = 'agate', pays = [1] }]\n";
    sandbox
        .write("strips.toml", format!("{small}reels = [{{ strips = 'math#1.xlsx#Reel strips' }}]"));
    assert!(sandbox.ok("check strips.toml --canonical").contains("[[1,2],[2,2]]"));
    assert_eq!(
        sandbox.json("resolve strips.toml --matrix math#1.xlsx#Board")["matrix"].to_string(),
        "[[2,1],[1,2]]"
    );
    sandbox.write("weights.toml", small.replace("pays", "weight = 1, pays"));
    assert!(
        sandbox
            .ok("sweep weights.toml --configs math#1.xlsx#Ideas --rounds 1000")
            .contains("more jade")
    );
}

#[test]
fn a_workbooks_text_that_may_be_thousands_or_decimals_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("mine.toml", BY_HAND);
    let mut typed = workbook(&[("Pays", PAYS)]);
    typed.worksheet_from_index(0).unwrap().write(4, 4, "1.200").unwrap();
    typed.save(sandbox.path("typed.xlsx")).unwrap();
    sandbox.refused("import mine.toml --pays typed.xlsx", "cell E5 (`1.200`) has a mark");
}

#[test]
fn a_workbook_with_dates_far_cells_or_too_much_in_it_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("mine.toml", BY_HAND);
    let mut dated = workbook(&[("Pays", PAYS)]);
    let (date, format) =
        (ExcelDateTime::from_ymd(2026, 8, 9).unwrap(), Format::new().set_num_format("d-mmm"));
    dated.worksheet_from_index(0).unwrap().write_with_format(2, 2, &date, &format).unwrap();
    dated.save(sandbox.path("dated.xlsx")).unwrap();
    sandbox.refused("import mine.toml --pays dated.xlsx", "Excel takes 8-9 for a date");

    let mut sparse = workbook(&[("Pays", PAYS)]);
    for row in 1_048_000..1_048_576 {
        sparse.worksheet_from_index(0).unwrap().write(row, 16_383, 1).unwrap();
    }
    sparse.save(sandbox.path("sparse.xlsx")).unwrap();
    sandbox.refused("import mine.toml --pays sparse.xlsx", "more than 2 MB");

    // Copying a packed part is quick, where packing 65 MB would not be.
    let mut one = zip::ZipWriter::new(Cursor::new(Vec::new()));
    one.start_file("part", zip::write::SimpleFileOptions::default()).unwrap();
    one.write_all(&vec![0; 1 << 20]).unwrap();
    let (mut one, mut many) =
        (one.finish_into_readable().unwrap(), zip::ZipWriter::new(Cursor::new(Vec::new())));
    (0..65).for_each(|part| {
        many.raw_copy_file_rename(one.by_index(0).unwrap(), format!("{part}")).unwrap()
    });
    sandbox.write("packed.xlsx", many.finish().unwrap().into_inner());
    sandbox.refused("import mine.toml --pays packed.xlsx", "unpacks to more than 64 MB");
    assert_eq!(sandbox.read("mine.toml"), BY_HAND);
}

#[test]
fn rules_in_a_code_page_need_its_name() {
    let sandbox = Sandbox::new();
    for (encoding, name) in [(GBK, "连环夺宝的白玉"), (WINDOWS_1252, "Grüner Jadestein")] {
        let text = BY_HAND.replace("jade", name);
        sandbox.write("mine.toml", encoding.encode(&text).0);
        sandbox.refused("check mine.toml", "save it as UTF-8");
        let named = format!("check mine.toml --canonical --encoding {}", encoding.name());
        assert_eq!(sandbox.ok(&named), canonical_of(&text));
    }
    assert!(sandbox.ok("check mine.toml --canonical --encoding cp1251").contains("Grьner"));
    sandbox.refused("check mine.toml --encoding ansi", "such as windows-1252");
}
