//! What only a PostgreSQL ledger has: an address, TLS, and arriving from SQLite.

use std::fs;

use crate::cluster::{Cluster, PASSWORD};
use crate::support::{Sandbox, finish};

fn refused_without_the_password(sandbox: &Sandbox, address: &str, words: &str) {
    let ran = sandbox.run(&format!("commit --ledger '{address}'"));
    assert!(ran.code == 2 && ran.stderr.contains(words), "{address}: {}", ran.stderr);
    assert!(!ran.stderr.contains(PASSWORD), "{}", ran.stderr);
}

#[test]
fn a_mistyped_address_is_not_quoted_and_makes_no_file() {
    let sandbox = Sandbox::new();
    for (address, words) in [
        ("postgress://me:hunter2@localhost/games", "does not start with postgres://"),
        ("host=localhost password=hunter2", "does not start with postgres://"),
        ("postgres://me:x@hunter2@localhost/games", "an @ too many"),
        ("postgres://me:hunter2@localhost:port/games", "a bad port"),
    ] {
        refused_without_the_password(&sandbox, address, words);
    }
    for line in [
        "serve postgres://me:hunter2@localhost/games",
        "move-ledger --to=postgres://me:hunter2@localhost/games",
    ] {
        assert_eq!(
            sandbox.run(line).stderr,
            "error: a database's address goes after --ledger, or after move-ledger --into\n"
        );
    }
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 1);
}

#[test]
#[ignore = "needs PostgreSQL's programs"]
fn connections_are_checked_and_no_message_has_the_password() {
    let (sandbox, cluster) = (Sandbox::with_key(), Cluster::start());
    let (plain, refused) = (cluster.address(), refused_without_the_password);
    let named = plain.replace("127.0.0.1", "localhost") + "?hostaddr=127.0.0.1";
    let trusting = |name| format!("sslrootcert={}", cluster.path(name).display());

    refused(&sandbox, &plain.replace(PASSWORD, "hunter22"), "password authentication failed");
    refused(&sandbox, &format!("{plain}x"), "createdb");
    refused(&sandbox, &format!("{named}&sslmode=require"), "TLS");
    refused(&sandbox, &format!("{named}&{}", trusting("stranger.pem")), "UnknownIssuer");
    refused(&sandbox, &format!("{plain}?{}", trusting("authority.pem")), "not valid for name");
    refused(&sandbox, &format!("{named}&{}", trusting("none.pem")), "cannot read a certificate");

    cluster.sql("CREATE DATABASE latin ENCODING LATIN1 TEMPLATE template0");
    refused(&sandbox, &plain.replace("/postgres", "/latin"), "UTF8");
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let second_host = plain.replace('@', &format!("@{},", silent.local_addr().unwrap()));
    sandbox.ok(&format!("commit --ledger '{second_host}?connect_timeout=2'"));

    let secure = format!("{named}&{}", trusting("authority.pem"));
    fs::write(cluster.path("data/pg_hba.conf"), "hostssl all all 127.0.0.1/32 scram-sha-256")
        .unwrap();
    cluster.restart("");
    refused(&sandbox, &plain, "pg_hba.conf");
    let shown = sandbox.ok(&format!("commit --ledger '{secure}'"));
    assert!(shown.contains("--ledger ADDRESS") && !shown.contains(PASSWORD));
    let bare = secure.replace(&format!(":{PASSWORD}"), "");
    refused(&sandbox, &bare, "PGPASSWORD");
    assert_eq!(
        finish(sandbox.command(&format!("keys --ledger '{bare}'")).env("PGPASSWORD", PASSWORD))
            .code,
        0
    );

    cluster.restart("-c fsync=off");
    refused(&sandbox, &secure, "fsync = on");
    cluster.restart("");
    cluster.sql("UPDATE gemfall.schema_version SET version = 99");
    refused(&sandbox, &secure, "schema version 99");
    cluster.crash();
    refused(&sandbox, &secure, "that the server is up");
}

#[test]
#[ignore = "needs PostgreSQL's programs"]
fn a_ledger_moves_whole_and_is_never_playable_in_two_places() {
    let (sandbox, cluster) = (Sandbox::with_key(), Cluster::start());
    let (there, command) = (
        format!("--ledger {}", cluster.address()),
        format!("move-ledger --into {}", cluster.address()),
    );
    // The ledger is plain until it moves.
    fs::rename(sandbox.path("ledger.key"), sandbox.path("later.key")).unwrap();
    let first = sandbox.commit("rules/duobao.toml");
    sandbox.ok(&format!("play {first} --client-seed 玩家 --rounds 4500"));
    sandbox.ok(&format!("reveal {first}"));
    sandbox.ok("keys --new-signing-key --new-api-key --name wallet");
    let (second, open) =
        (sandbox.commit(&format!("--after {first}")), sandbox.commit("rules/swap.toml"));
    sandbox.ok(&format!("play {second} --client-seed b --rounds 3"));
    sandbox.ok(&format!("play {open} --client-seed c"));
    let state = |ledger: &str| {
        let logs = [&first, &second, &open].map(|session| {
            sandbox.ok(&format!("log {session} --out {session}.gfr {ledger}"));
            fs::read(sandbox.path(&format!("{session}.gfr"))).unwrap()
        });
        (
            logs,
            sandbox.json(&format!("keys {ledger}")),
            sandbox.json(&format!("play {open} --nonce 0 {ledger}")),
            sandbox.json(&format!("checkpoint --size 4 --session {first} {ledger}")),
        )
    };
    let before = state("");
    fs::copy(sandbox.path("gemfall.db"), sandbox.path("copy.db")).unwrap();

    sandbox.refused(&command, "needs a key");
    sandbox.refused(&format!("commit {there}"), "needs a key");
    fs::rename(sandbox.path("later.key"), sandbox.path("ledger.key")).unwrap();
    // The last of the move's three commits fails.
    sandbox.refused(&format!("close-all --yes {there}"), "holds no ledger");
    sandbox.commit(&there);
    cluster.sql("TRUNCATE gemfall.signing_keys, gemfall.sessions, gemfall.leaves");
    cluster.sql("CREATE FUNCTION fail() RETURNS trigger AS 'BEGIN RAISE ''cut short''; END' LANGUAGE plpgsql;
                 CREATE TRIGGER fail BEFORE DELETE ON gemfall.write_refusal EXECUTE FUNCTION fail()");
    sandbox.refused(&command, "cut short");
    sandbox.refused(&format!("play {second}"), "has moved to PostgreSQL");
    sandbox.refused(&format!("play {second} {there}"), "has not finished arriving");
    // As if the second had failed too, and the file had been played on.
    fs::copy(sandbox.path("copy.db"), sandbox.path("gemfall.db")).unwrap();
    sandbox.commit("");
    sandbox.refused(&command, "cut short");
    cluster.sql("DROP TRIGGER fail ON gemfall.write_refusal");

    assert_eq!(sandbox.json(&command), serde_json::json!({"sessions": 4, "rounds": 4503}));
    assert!(state(&there) == before);
    assert_eq!(sandbox.json(&format!("play {second} {there}"))["nonce"], 3);
    assert_eq!(sandbox.json(&format!("commit {there}"))["seal"]["serial"], 5);
    assert_eq!(sandbox.json(&format!("close-all --yes {there}"))["closed"], 4);
    sandbox.refused(&format!("play {second}"), "has moved to PostgreSQL");
    assert_eq!(sandbox.json(&command)["rounds"], 4503);
    assert_eq!(sandbox.json("keys"), before.1);
    cluster.sql("CREATE DATABASE other");
    sandbox.refused(&command.replace("/postgres", "/other"), "has moved already");
    sandbox.refused(&format!("{command} --ledger copy.db"), "holds a ledger already");
}

#[test]
#[ignore = "needs PostgreSQL's programs"]
fn a_rejected_certificate_gets_the_command_for_one_that_works() {
    let (sandbox, cluster) = (Sandbox::with_key(), Cluster::start());
    let address = cluster.address().replace("127.0.0.1", "localhost")
        + "?hostaddr=127.0.0.1&sslrootcert=server.crt";
    let commit_with = |recipe: &str| {
        assert_eq!(finish(&mut sandbox.shell(recipe)).code, 0, "{recipe}");
        for file in ["server.crt", "server.key"] {
            fs::write(cluster.path("data").join(file), sandbox.read(file)).unwrap();
        }
        cluster.restart("");
        sandbox.run(&format!("commit --ledger '{address}'"))
    };
    // This is the recipe in PostgreSQL's manual.
    let refused = commit_with(
        "openssl req -new -x509 -days 365 -nodes -out server.crt -keyout server.key -subj /CN=localhost",
    );
    assert_eq!(refused.code, 2);
    let remedy = refused.stderr.split('`').find(|part| part.starts_with("openssl")).unwrap();
    assert_eq!(commit_with(&remedy.replace("HOST", "localhost")).code, 0);
}

#[test]
#[ignore = "needs PostgreSQL's programs"]
fn no_secret_reaches_the_databases_log_from_a_new_ledger_or_a_moved_one() {
    let (sandbox, cluster) = (Sandbox::new(), Cluster::start());
    cluster.restart("-c log_statement=all");
    cluster.sql("CREATE DATABASE fresh");
    let (moved, fresh) = (cluster.address(), cluster.address().replace("/postgres", "/fresh"));
    let first = sandbox.commit("rules/duobao.toml");
    let file = rusqlite::Connection::open(sandbox.path("gemfall.db")).unwrap();
    let signing_key =
        file.query_one("SELECT lower(hex(secret)) FROM signing_keys", [], |row| row.get(0));
    drop(file);
    sandbox.write("ledger.key", "5e".repeat(32));
    sandbox.ok(&format!("move-ledger --into {moved}"));
    let second = sandbox.commit(&format!("--ledger {fresh}"));
    let seeds = [(&first, &moved), (&second, &fresh)].map(|(session, ledger)| {
        sandbox.json(&format!("reveal {session} --ledger {ledger}"))["server_seed"]
            .as_str()
            .unwrap()
            .to_owned()
    });
    let log = fs::read_to_string(cluster.path("log")).unwrap();
    assert!(log.contains(&first) && log.contains(&second));
    assert!(seeds.into_iter().chain([signing_key.unwrap()]).all(|secret| !log.contains(&secret)));
}

#[test]
#[ignore = "needs PostgreSQL's programs"]
fn libpqs_variables_are_honoured_or_refused_by_name() {
    let (sandbox, cluster) = (Sandbox::with_key(), Cluster::start());
    cluster.sql("CREATE DATABASE games");
    let line = format!("commit --ledger {}", cluster.address().replace("/postgres", ""));
    let with =
        |name, value| finish(sandbox.command(&line).env("PGDATABASE", "games").env(name, value));
    assert!(with("PGSSLMODE", "").stderr.contains("/games"));
    assert_eq!((with("PGPASSFILE", "").code, with("GEMFALL_LEDGER", "").code), (0, 0));
    for (name, value, words) in [
        ("PGPASSFILE", "pass", "PGPASSFILE is set"),
        ("PGCHANNELBINDING", "require", "channel binding"),
    ] {
        let ran = with(name, value);
        assert!(ran.code == 2 && ran.stderr.contains(words), "{}", ran.stderr);
    }
}

#[test]
#[ignore = "needs PostgreSQL's programs and PgBouncer"]
fn a_pooler_is_refused_in_transaction_mode_and_works_in_session_mode() {
    let (sandbox, cluster) = (Sandbox::with_key(), Cluster::start());
    let (mut pooler, port) = cluster.start_pooler();
    let address = |mode| format!("postgres://admin@127.0.0.1:{port}/{mode}");
    let [transaction, session] = ["transaction", "session"]
        .map(|mode| sandbox.run(&format!("commit --ledger {}", address(mode))));
    pooler.kill().and_then(|()| pooler.wait()).unwrap();
    assert!(
        transaction.code == 2 && transaction.stderr.contains("pool_mode = session"),
        "{}",
        transaction.stderr
    );
    assert_eq!(session.code, 0, "{}", session.stderr);
}
