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
    let (sandbox, cluster) = (Sandbox::new(), Cluster::start());
    let (plain, refused) = (cluster.address(), refused_without_the_password);
    let named = plain.replace("127.0.0.1", "localhost") + "?hostaddr=127.0.0.1";
    let trusting = |name| format!("sslrootcert={}", cluster.path(name).display());

    refused(&sandbox, &plain.replace(PASSWORD, "hunter22"), "password authentication failed");
    refused(&sandbox, &format!("{plain}x"), "createdb");
    refused(&sandbox, &format!("{named}&sslmode=require"), "TLS");
    refused(&sandbox, &format!("{named}&{}", trusting("stranger.pem")), "UnknownIssuer");
    refused(&sandbox, &format!("{plain}?{}", trusting("authority.pem")), "for another host name");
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
    let (sandbox, cluster) = (Sandbox::new(), Cluster::start());
    let (there, command) = (
        format!("--ledger {}", cluster.address()),
        format!("move-ledger --into {}", cluster.address()),
    );
    let first = sandbox.commit("rules/duobao.toml");
    sandbox.ok(&format!("play {first} --client-seed 玩家 --rounds 4500"));
    sandbox.ok(&format!("reveal {first}"));
    sandbox.ok("keys --new-signing-key --new-api-key");
    let (second, open) =
        (sandbox.commit(&format!("--after {first}")), sandbox.commit("rules/swap.toml"));
    sandbox.ok(&format!("play {second} --client-seed b --rounds 3"));
    sandbox.ok(&format!("play {open} --client-seed c"));
    let state = |ledger: &str| {
        let logs = [&first, &second, &open].map(|session| {
            sandbox.ok(&format!("log {session} --out s.gfr {ledger}"));
            fs::read(sandbox.path("s.gfr")).unwrap()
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

    // The last of the move's three commits fails.
    sandbox.refused(&format!("close-all --yes {there}"), "holds no ledger");
    sandbox.commit(&there);
    cluster.sql("TRUNCATE gemfall.signing_keys, gemfall.sessions, gemfall.leaves");
    cluster.sql("CREATE FUNCTION fail() RETURNS trigger AS 'BEGIN RAISE ''cut short''; END' LANGUAGE plpgsql;
                 CREATE TRIGGER fail BEFORE DELETE ON gemfall.write_block EXECUTE FUNCTION fail()");
    sandbox.refused(&command, "cut short");
    sandbox.refused(&format!("play {second}"), "has moved to PostgreSQL");
    sandbox.refused(&format!("play {second} {there}"), "has not finished arriving");
    // As if the second had failed too, and the file had been played on.
    fs::copy(sandbox.path("copy.db"), sandbox.path("gemfall.db")).unwrap();
    sandbox.commit("");
    sandbox.refused(&command, "cut short");
    cluster.sql("DROP TRIGGER fail ON gemfall.write_block");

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

/// The recipes of PostgreSQL's manual, under "Creating Certificates", and some that must not pass.
const CERTIFICATES: &str = r#"
    new() { openssl req -new -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -keyout $1.key -subj "/CN=$2" "${@:3}"; }
    sign() { openssl x509 -req -in $1.csr -CA $2.crt -CAkey $2.key -CAcreateserial -out $1.crt -days "${@:3}"; }
    echo 'basicConstraints = critical, CA:TRUE' > authority.ext
    openssl req -new -x509 -days 365 -nodes -out self.crt -keyout self.key -subj /CN=localhost
    for name in root twin; do
      new $name root.test -out $name.csr
      openssl x509 -req -in $name.csr -days 3650 -extfile authority.ext -signkey $name.key -out $name.crt
    done
    new middle middle.test -out middle.csr; sign middle root 1825 -extfile authority.ext
    for name in direct chained named expired; do new $name localhost -out $name.csr; done
    sign direct root 365
    sign chained middle 365; cat middle.crt >> chained.crt
    echo 'subjectAltName = DNS:other.test' > named.ext; sign named root 365 -extfile named.ext
    sign expired root -1
"#;

#[test]
#[ignore = "needs PostgreSQL's programs"]
fn certificates_from_the_manual_are_accepted_where_that_is_safe() {
    let (sandbox, cluster) = (Sandbox::new(), Cluster::start());
    let made = finish(&mut sandbox.shell(CERTIFICATES));
    assert_eq!(made.code, 0, "{}", made.stderr);
    let address = |host: &str, root: &str| {
        cluster.address().replace("127.0.0.1", host)
            + &format!("?hostaddr=127.0.0.1&sslrootcert={root}.crt")
    };
    let serve = |name: &str, options: &str| {
        for end in ["crt", "key"] {
            let contents = sandbox.read(&format!("{name}.{end}"));
            fs::write(cluster.path(&format!("data/server.{end}")), contents).unwrap();
        }
        cluster.restart(options);
    };
    let refused =
        |host, root, words| refused_without_the_password(&sandbox, &address(host, root), words);
    for (name, root, options) in [
        ("self", "self", ""),
        ("self", "self", "-c ssl_max_protocol_version=TLSv1.2"),
        ("direct", "root", "-c ssl_max_protocol_version=TLSv1.2"),
        ("chained", "middle", ""),
        ("direct", "root", ""),
    ] {
        serve(name, options);
        sandbox.ok(&format!("commit --ledger '{}'", address("localhost", root)));
        refused("other.test", root, "for another host name");
        refused("localhost", "twin", "sslrootcert");
    }
    serve("named", "");
    refused("localhost", "root", "for another host name");
    serve("expired", "");
    refused("localhost", "root", "out of date");
}
