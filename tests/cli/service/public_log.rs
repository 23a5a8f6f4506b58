//! The public log of seals and closes, and the operator's other pledges.

use std::thread;

use ed25519_dalek::{Signature, VerifyingKey};
use serde_json::{Value, json};

use super::client::{QUICK, Server, assert_fits};
use crate::support::{Sandbox, finish};

crate::on_each_ledger!(
    each_seal_and_close_is_one_leaf_of_its_series,
    a_released_ledger_migrates_into_the_log,
);

fn get(server: &Server, path: &str) -> Value {
    let answer = server.call("", &format!("/v1/log/{path}"), &Value::Null);
    assert_eq!(answer.status, 200, "{path}: {}", answer.json);
    answer.json
}

#[track_caller]
pub fn assert_signs(key: &Value, message: &str, signature: &Value) {
    let bytes = |value: &Value| hex::decode(value.as_str().unwrap()).unwrap();
    let key = VerifyingKey::from_bytes(&bytes(key).try_into().unwrap()).unwrap();
    let signature = Signature::from_slice(&bytes(signature)).unwrap();
    assert!(key.verify_strict(message.as_bytes(), &signature).is_ok(), "{message}");
}

/// Holds the leaves of a closed session to the signatures in its JSON.
fn assert_logged(proof: &Value, session: &Value) {
    for part in ["seal", "close"] {
        let leaf = proof[part]["leaf"].as_str().unwrap();
        assert_signs(&session["seal"]["public_key"], leaf, &session[part]["signature"]);
    }
}

fn each_seal_and_close_is_one_leaf_of_its_series(sandbox: Sandbox) {
    let servers = [(); 2].map(|()| Server::start(&sandbox, &format!("{QUICK} --practice")));
    let server = &servers[0];
    let practice = server.practice();
    let first = server.commit();
    server.play(&first, 0, 3);
    thread::scope(|scope| {
        for server in &servers {
            scope.spawn(|| {
                for _ in 0..5 {
                    let session = server.commit();
                    server.ok(&format!("{}/reveal", session.path), &json!({}));
                    server.ok(&format!("{}/rotate", first.path), &json!({}));
                }
            });
        }
        sandbox.ok("close-all --yes");
    });
    sandbox.ok("close-all --yes");

    assert_eq!(get(server, "real/leaves")["leaves"].as_array().unwrap().len(), 2 * 12);
    assert_eq!(get(server, "practice/leaves?from=1")["leaves"].as_array().unwrap().len(), 1);
    for (series, session) in [("real", &first), ("practice", &practice)] {
        let id = session.opened["session"].as_str().unwrap();
        let proof = get(server, &format!("{series}/sessions/{id}"));
        assert_fits(&proof, "SessionProof");
        assert_logged(&proof, &server.ok(&session.path, &Value::Null));
        let note = server.call("", &format!("/v1/log/{series}/checkpoint"), &Value::Null).bytes;
        assert_eq!(proof["checkpoint"], String::from_utf8(note).unwrap());
        sandbox.ok(&format!("checkpoint --session {id} --out proof.json"));
        assert_eq!(serde_json::from_str::<Value>(&sandbox.read("proof.json")).unwrap(), proof);
        assert_eq!(get(server, &format!("{series}/sessions/{id}?size=1"))["close"], Value::Null);
    }
    let stranger = practice.opened["session"].as_str().unwrap();
    for (path, status, code) in [
        ("real/consistency?from=25", 409, "beyond_log"),
        ("real/consistency?from=1&to=18446744073709551615", 409, "beyond_log"),
        ("real/consistency?from=3&to=2", 422, "invalid"),
        ("real/consistency?from=-1", 422, "invalid"),
        (&format!("real/sessions/{stranger}"), 404, "not_found"),
        ("other/checkpoint", 404, "not_found"),
    ] {
        server.call("", &format!("/v1/log/{path}"), &Value::Null).assert_refused(status, code);
    }
}

fn a_released_ledger_migrates_into_the_log(sandbox: Sandbox) {
    sandbox.copy_folder("tests/released/1.0.0", "");
    crate::released::with_its_ledger(&sandbox);
    assert_eq!(sandbox.json("checkpoint")["size"], 4, "three seals and one close");
    for id in ["42f38c597b0db8d6", "a09698ecc95ccaff", "f89c17b2e61e1fef"] {
        let session = sandbox.json(&format!("reveal {id}"));
        assert_logged(&sandbox.json(&format!("checkpoint --session {id}")), &session);
    }
    assert_eq!(sandbox.json("logs --out logs")["leaves"], 6);

    sandbox.write(
        "api.key",
        sandbox.json("keys --new-api-key --name default")["api_key"].as_str().unwrap(),
    );
    let server = Server::start(&sandbox, QUICK);
    let sessions = server.ok("/v1/sessions", &Value::Null)["sessions"].take();
    let rounds =
        sessions.as_array().unwrap().iter().map(|session| session["rounds"].as_u64().unwrap());
    let journal = server.ok("/v1/rounds", &Value::Null)["rounds"].take();
    assert_eq!(journal.as_array().unwrap().len() as u64, rounds.sum::<u64>());
}

#[test]
fn the_next_commitment_and_the_moves_of_an_open_round_are_signed() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "rules/swap-five.toml --allow-rtp-over-100 --allow-skill");
    let session = server.commit();
    let [commitment, next] =
        ["commitment", "next_commitment"].map(|field| session.opened[field].as_str().unwrap());
    let key = &session.opened["seal"]["public_key"];
    let pledge = format!("gemfall/1/next:{commitment}:{next}");
    assert_signs(key, &pledge, &session.opened["next_signature"]);

    let (mut open, mut made) = (server.play(&session, 0, 1).json["open"].take(), Vec::new());
    for number in 0..3 {
        let pledge = format!("gemfall/1/moves:{commitment}:0:1:100:{}", made.join(","));
        assert_signs(key, &pledge, &open["receipt"]["signature"]);
        let swap = open["legal"][0].take();
        made.push(format!("{}-{}", swap[0], swap[1]));
        let path = format!("{}/rounds/0/moves", session.path);
        open = server.ok(&path, &json!({"move": number, "swap": swap}))["open"].take();
        if open.is_null() {
            break;
        }
    }
}

#[test]
#[ignore = "needs Go, and golang.org/x/mod in GOPATH or in /usr/share/gocode"]
fn go_accepts_every_checkpoint_and_proof_of_a_small_log() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, QUICK);
    let verifier_key = || sandbox.json("checkpoint")["verifier_key"].take();
    let first_key = verifier_key();
    sandbox.ok("keys --new-signing-key");
    let sessions: Vec<_> = (0..9).map(|_| server.commit()).collect();
    sandbox.ok("close-all --yes");

    let (mut proofs, mut extensions) = (Vec::new(), Vec::new());
    for size in 1..=18 {
        for session in sessions.iter().take(size) {
            let id = session.opened["session"].as_str().unwrap();
            proofs.push(get(&server, &format!("real/sessions/{id}?size={size}")));
        }
        for from in 1..=size {
            let mut proof = get(&server, &format!("real/consistency?from={from}&to={size}"));
            proof["from"] = from.into();
            extensions.push(proof);
        }
    }
    let mut evidence = json!({
        "keys": [first_key, verifier_key()],
        "leaves": get(&server, "real/leaves")["leaves"],
        "sessions": proofs,
        "extensions": extensions,
    });
    sandbox.write("sumdb.go", include_str!("sumdb.go"));
    let build = "GO111MODULE=off GOPATH=${GOPATH:-/usr/share/gocode} go build -o judge sumdb.go";
    let built = finish(&mut sandbox.shell(build));
    assert_eq!(built.code, 0, "{}", built.stderr);
    let judge = |evidence: &Value| {
        sandbox.write("evidence.json", evidence.to_string());
        finish(&mut sandbox.shell("./judge < evidence.json"))
    };
    let judged = judge(&evidence);
    assert_eq!(judged.stdout, "171 inclusions, 171 extensions\n", "{}", judged.stderr);
    evidence["leaves"][3] = "another statement".into();
    assert_eq!(judge(&evidence).code, 1);
}
