//! Several servers on one PostgreSQL, and what they do when it or one of them dies.

use std::collections::BTreeMap;
use std::process::Stdio;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use serde_json::{Value, json};

use super::client::{QUICK, Server, Session, eventually};
use crate::cluster::PASSWORD;
use crate::support::{Sandbox, signal};

/// Plays on alternate servers, repeating what gets no answer, up to `end` or the reveal.
fn play_across(
    servers: &[Server; 2],
    session: &Session,
    nonces: std::ops::Range<u64>,
    turn: usize,
    played: &AtomicU64,
) -> Vec<Value> {
    let mut turns = servers.iter().cycle().skip(turn);
    let answers = nonces.map_while(|nonce| {
        let answer =
            turns.by_ref().take(100).find_map(|server| server.try_play(session, nonce, 1)).unwrap();
        played.fetch_add(1, Ordering::Relaxed);
        (answer.json["code"] != "revealed").then(|| answer.rounds())
    });
    answers.flatten().collect()
}

#[test]
#[ignore = "needs PostgreSQL's programs"]
fn two_servers_share_sessions_and_feeds_and_one_may_be_killed() {
    let sandbox = Sandbox::on_postgres();
    let servers = [(); 2].map(|()| Server::start(&sandbox, QUICK));
    let mut feeds = servers.each_ref().map(|server| server.listen("/v1/feed", &server.api_key));
    let sessions: Vec<_> = (0..6).map(|index| servers[index % 2].commit()).collect();
    let race = |nonces: std::ops::Range<u64>, meanwhile: &dyn Fn(&AtomicU64)| {
        let (played, servers) = (&AtomicU64::new(0), &servers);
        thread::scope(|scope| {
            let players = sessions.iter().map(|session| {
                [0, 1].map(|turn| {
                    let nonces = nonces.clone();
                    scope.spawn(move || play_across(servers, session, nonces, turn, played))
                })
            });
            let players: Vec<_> = players.collect();
            meanwhile(played);
            let seen = players.into_iter().map(|pair| pair.map(|player| player.join().unwrap()));
            seen.map(|[one, other]| Some(one).filter(|one| *one == other).expect("two histories"))
                .collect::<Vec<_>>()
        })
    };

    let early = race(0..30, &|_| sandbox.ok("commit").clear());
    for feed in &mut feeds {
        let mut heard = BTreeMap::<_, Vec<_>>::new();
        for mut entry in feed.rounds().take(6 * 30) {
            heard.entry(entry["session"].to_string()).or_default().push(entry["packed"].take());
        }
        for (session, rounds) in sessions.iter().zip(&early) {
            assert!(
                heard[&session.opened["session"].to_string()]
                    .iter()
                    .eq(rounds.iter().map(|round| &round["packed"]))
            );
        }
    }

    let reveal = |server: &Server, session: &Session| {
        server.ok(&format!("{}/reveal", session.path), &json!({}))
    };
    let revealed_at = std::sync::Mutex::new(Vec::new());
    let late = race(30..100_000, &|played| {
        let mut at = revealed_at.lock().unwrap();
        eventually(|| played.load(Ordering::Relaxed) > 200);
        at.extend(
            sessions[..2].iter().map(|session| reveal(&servers[0], session)["rounds"].take()),
        );
        servers[0].kill();
        let before = played.load(Ordering::Relaxed);
        eventually(|| played.load(Ordering::Relaxed) > before + 200);
        at.extend(
            sessions[2..].iter().map(|session| reveal(&servers[1], session)["rounds"].take()),
        );
    });
    for (index, session) in sessions.iter().enumerate() {
        let kept = [&early[index][..], &late[index]].concat();
        assert_eq!(revealed_at.lock().unwrap()[index], kept.len());
        assert_eq!(servers[1].prove(&sandbox, session, &kept), kept.len() as u64);
    }
    let rounds = late.concat().len();
    assert_eq!(
        feeds[1].rounds().take(rounds).filter(|data| data["nonce"].is_u64()).count(),
        rounds
    );
}

#[test]
#[ignore = "needs PostgreSQL's programs"]
fn a_server_outlives_lost_connections_and_a_crash_of_the_database() {
    let sandbox = Sandbox::on_postgres();
    let cluster = sandbox.cluster.as_ref().unwrap();
    // Left to itself, this database would acknowledge commits long before it wrote them.
    let lax = "-c synchronous_commit=off -c wal_writer_delay=10s -c default_transaction_isolation=serializable";
    cluster.restart(lax);
    let server = Server::start(&sandbox, QUICK);
    let (session, mut feed) = (server.commit(), server.listen("/v1/feed", &server.api_key));
    let mut rounds = server.play(&session, 0, 5).rounds();
    assert_eq!(feed.rounds().take(5).last().unwrap()["nonce"], 4);

    cluster.sql("SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE application_name = 'gemfall'");
    rounds.extend(server.play(&session, 5, 5).rounds());

    cluster.crash();
    eventually(|| server.call("", "/healthz", &Value::Null).status == 503);
    server.play(&session, 10, 1).assert_refused(503, "ledger_failed");
    cluster.restart(lax);
    rounds.extend(server.play(&session, 10, 1).rounds());
    assert!(feed.rounds().take(6).map(|round| round["nonce"].as_u64().unwrap()).eq(5..=10));
    assert_eq!(server.prove(&sandbox, &session, &rounds), 11);
    assert!(!sandbox.read("serve.log").contains(PASSWORD));
}

#[test]
#[ignore = "needs PostgreSQL's programs"]
fn a_locked_session_holds_up_no_other_and_a_reload_cannot_undo_a_reveal() {
    let sandbox = Sandbox::on_postgres();
    let cluster = sandbox.cluster.as_ref().unwrap();
    let server = Server::start(&sandbox, QUICK);
    let [held, free] = [(); 2].map(|()| server.commit());
    let holders = "FROM pg_stat_activity WHERE wait_event = 'PgSleep'";
    thread::scope(|scope| {
        scope.spawn(|| {
            cluster.sql(
                "DO $$ BEGIN PERFORM FROM gemfall.sessions WHERE serial = 1 FOR UPDATE;
            BEGIN PERFORM pg_sleep(100); EXCEPTION WHEN query_canceled THEN END; END $$",
            )
        });
        eventually(|| cluster.sql(&format!("SELECT count(*) {holders}")) == "1");
        let waiting = scope.spawn(|| server.play(&held, 0, 1));
        (0..20).for_each(|nonce| drop(server.play(&free, nonce, 1).rounds()));
        waiting.join().unwrap().assert_refused(503, "ledger_failed");
        assert_eq!(cluster.sql(&format!("SELECT pg_cancel_backend(pid) {holders}")), "t");
    });
    assert_eq!(server.play(&held, 0, 1).rounds().len(), 1);

    for setting in ["synchronous_commit = off", "wal_writer_delay = '10s'"] {
        cluster.sql(&format!("ALTER SYSTEM SET {setting}"));
    }
    cluster.sql("SELECT pg_reload_conf()");
    eventually(|| cluster.sql("SHOW synchronous_commit") == "off");
    server.ok(&format!("{}/reveal", free.path), &json!({}));
    cluster.restart("");
    server.play(&free, 20, 1).assert_refused(409, "revealed");
}

/// Stops every process of a cluster until it is dropped.
struct Frozen(Vec<u32>);

impl Frozen {
    fn new(cluster: &crate::cluster::Cluster) -> Self {
        let backends =
            cluster.sql("SELECT pid FROM pg_stat_activity WHERE application_name = 'gemfall'");
        let own = std::fs::read_to_string(cluster.path("data/postmaster.pid")).unwrap();
        let frozen =
            Self(own.lines().take(1).chain(backends.lines()).flat_map(str::parse).collect());
        frozen.0.iter().for_each(|&process| signal(process, "STOP"));
        frozen
    }
}

impl Drop for Frozen {
    fn drop(&mut self) {
        self.0.iter().for_each(|&process| signal(process, "CONT"));
    }
}

#[test]
#[ignore = "needs PostgreSQL's programs"]
fn a_frozen_database_holds_up_no_reply_and_no_stop() {
    let sandbox = Sandbox::on_postgres();
    sandbox.write("serve.toml", "ledger_timeout_seconds = 3");
    let server = Server::start(&sandbox, &format!("{QUICK} --config serve.toml"));
    let session = server.commit();
    let _frozen = Frozen::new(sandbox.cluster.as_ref().unwrap());
    server.play(&session, 0, 1).assert_refused(503, "ledger_failed");
    server.call(&server.api_key, &session.path, &Value::Null).assert_refused(503, "ledger_failed");
    assert_eq!((server.status("/healthz"), server.status("/livez")), (503, 200));
    let mut process = server.process.lock().unwrap();
    signal(process.id(), "TERM");
    assert!(process.wait().unwrap().success());
    let log = sandbox.read("serve.log");
    assert!(log.contains("did not answer in time") && !log.contains("a commit failed"), "{log}");
}

#[test]
#[ignore = "needs PostgreSQL's programs"]
fn a_start_waits_for_the_database() {
    let sandbox = Sandbox::on_postgres();
    let cluster = sandbox.cluster.as_ref().unwrap();
    sandbox.refused(&format!("serve {QUICK} --listen 127.0.0.1:0 --no-create"), "holds no ledger");
    cluster.crash();
    sandbox.write("serve.toml", "wait_for_ledger_seconds = 0");
    sandbox.refused(
        &format!("serve {QUICK} --listen 127.0.0.1:0 --config serve.toml"),
        "server is up",
    );

    let log = std::fs::File::create(sandbox.path("serve.log")).unwrap();
    let process =
        Server::command(&sandbox, QUICK).stdout(Stdio::piped()).stderr(log).spawn().unwrap();
    eventually(|| sandbox.read("serve.log").contains("waiting for the database"));
    cluster.restart("");
    assert_eq!(Server::once_started(&sandbox, process).commit().opened["seal"]["serial"], 1);
}

#[test]
#[ignore = "needs PostgreSQL's programs"]
fn a_commit_waits_for_a_synchronous_standby_even_if_the_database_would_not() {
    let sandbox = Sandbox::on_postgres();
    let cluster = sandbox.cluster.as_ref().unwrap();
    let session = sandbox.commit("rules/duobao.toml");
    cluster.restart("-c synchronous_commit=local -c synchronous_standby_names=absent");
    let mut play = sandbox.command(&format!("play {session} --client-seed a"));
    let mut play = play.stdout(Stdio::null()).spawn().unwrap();
    eventually(|| {
        assert!(play.try_wait().unwrap().is_none(), "the round was shown before a standby had it");
        cluster.sql("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'SyncRep'") == "1"
    });
    play.kill().and_then(|()| play.wait()).unwrap();
}
