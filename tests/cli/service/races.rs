use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use serde_json::{Value, json};

use super::client::{QUICK, Server, Session};
use crate::support::Sandbox;

crate::on_each_ledger!(
    racing_duplicates_get_one_round_even_from_two_servers,
    no_round_is_played_once_a_reveal_has_given_the_seed,
    after_kill_9_under_load_every_acknowledged_round_is_there_once,
);

fn racing_duplicates_get_one_round_even_from_two_servers(sandbox: Sandbox) {
    let servers = [(); 2].map(|()| Server::start(&sandbox, QUICK));
    let session = servers[0].commit();
    let play_all = |index: usize| {
        (0..40)
            .flat_map(|nonce| servers[index % 2].play(&session, nonce, 1).rounds())
            .collect::<Vec<_>>()
    };
    let seen: Vec<_> = thread::scope(|scope| {
        let players: Vec<_> = (0..8).map(|index| scope.spawn(move || play_all(index))).collect();
        players.into_iter().map(|player| player.join().unwrap()).collect()
    });
    assert!(seen.iter().all(|rounds| *rounds == seen[0]));
    assert_eq!(servers[1].prove(&sandbox, &session, &seen[0]), 40);
}

/// Plays until the server refuses or goes away, and gives the rounds that it acknowledged.
fn play_on(server: &Server, session: &Session, from: u64, played: &AtomicU64) -> Vec<Value> {
    let answers = (from..).map_while(|nonce| {
        server.try_play(session, nonce, 1).filter(|answer| answer.status == 200)
    });
    answers
        .inspect(|_| _ = played.fetch_add(1, Ordering::Relaxed))
        .flat_map(|answer| answer.rounds())
        .collect()
}

fn wait_for(played: &AtomicU64, rounds: u64, players: &[thread::ScopedJoinHandle<'_, Vec<Value>>]) {
    while played.load(Ordering::Relaxed) < rounds
        && !players.iter().all(thread::ScopedJoinHandle::is_finished)
    {
        thread::yield_now();
    }
}

fn no_round_is_played_once_a_reveal_has_given_the_seed(sandbox: Sandbox) {
    let server = Server::start(&sandbox, QUICK);
    for attempt in 1..=10 {
        let (session, played) = (server.commit(), AtomicU64::new(0));
        let (rounds, revealed) = thread::scope(|scope| {
            let players = [scope.spawn(|| play_on(&server, &session, 0, &played))];
            wait_for(&played, attempt, &players);
            let revealed = server.ok(&format!("{}/reveal", session.path), &json!({}));
            (players.map(|player| player.join().unwrap()).concat(), revealed)
        });
        assert_eq!(revealed["rounds"], rounds.len());
        assert_eq!(server.prove(&sandbox, &session, &rounds), rounds.len() as u64);
    }
}

fn after_kill_9_under_load_every_acknowledged_round_is_there_once(sandbox: Sandbox) {
    let mut server = Server::start(&sandbox, QUICK);
    let mut sessions: Vec<_> = (0..12).map(|_| (server.commit(), Vec::new())).collect();
    for _ in 0..3 {
        let played = AtomicU64::new(0);
        let more: Vec<_> = thread::scope(|scope| {
            let players = sessions.iter().map(|(session, kept)| {
                scope.spawn(|| play_on(&server, session, kept.len() as u64, &played))
            });
            let players: Vec<_> = players.collect();
            wait_for(&played, 400, &players);
            server.kill();
            players.into_iter().map(|player| player.join().unwrap()).collect()
        });
        sessions.iter_mut().zip(more).for_each(|((_, kept), more)| kept.extend(more));
        server = Server::start(&sandbox, QUICK);
    }
    assert!(sessions.iter().map(|(_, kept)| kept.len()).sum::<usize>() >= 1200);
    for (session, kept) in &sessions {
        // The request in flight may have been stored without an answer.
        assert!(server.prove(&sandbox, session, kept) - kept.len() as u64 <= 1);
    }
}
