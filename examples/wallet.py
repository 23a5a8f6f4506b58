#!/usr/bin/env python3
"""A small wallet in front of `gemfall serve`, which debits and credits each round exactly once.

    GEMFALL_API_KEY=... python3 wallet.py http://127.0.0.1:8080 wallet.db alice 'her seed' 20

The arguments are the server's URL, the wallet's own database, the player, the client seed and a number
of rounds. It plays until the player has had that many rounds in all, or cannot pay for another. It needs
only Python's standard library. Run only one copy at a time for each player.

You can kill the wallet or the server, or cut the network, at any moment. When you run the wallet again,
it continues where it stopped. Three rules make that safe:

1. The debit is stored before the bet is sent, under the bet's session and nonce.
2. A bet without a clear answer is sent again, unchanged. The server plays a nonce only once.
3. The credit is stored under the same session and nonce, so it cannot be stored twice.
"""

import http.client
import json
import os
import sqlite3
import sys
import time
import urllib.error
import urllib.request
import uuid

STAKE = 100
OPENING_BALANCE = 100_000

SCHEMA = """
CREATE TABLE IF NOT EXISTS players (name TEXT PRIMARY KEY, session_key TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS bets (
  player TEXT NOT NULL, session TEXT NOT NULL, nonce INTEGER NOT NULL, request TEXT NOT NULL,
  debit INTEGER NOT NULL, credit INTEGER, receipt TEXT,
  PRIMARY KEY (session, nonce)
);
"""


class Refused(Exception):
    """The server refused the request for good, and stored nothing for this attempt."""


class Wallet:
    def __init__(self, url, api_key, path, player):
        self.url, self.api_key, self.player = url, api_key, player
        self.books = sqlite3.connect(path, isolation_level=None)
        self.books.executescript(SCHEMA)

    def call(self, path, body=None, headers=()):
        """Repeats a request until the server either accepts it or refuses it for good."""
        headers = {"Authorization": f"Bearer {self.api_key}", **dict(headers)}
        request = urllib.request.Request(self.url + path, body and body.encode(), headers)
        while True:
            try:
                try:
                    with urllib.request.urlopen(request, timeout=30) as reply:
                        return json.load(reply)
                except urllib.error.HTTPError as error:
                    if error.code < 500 and error.code not in (408, 429):
                        raise Refused(error.read().decode()) from None
            except (OSError, http.client.HTTPException, json.JSONDecodeError):
                pass
            time.sleep(0.2)

    def value(self, sql, *parameters):
        return self.books.execute(sql, parameters).fetchone()[0]

    def balance(self):
        sql = "SELECT coalesce(sum(coalesce(credit, 0) - debit), 0) FROM bets WHERE player = ?"
        return OPENING_BALANCE + self.value(sql, self.player)

    def open_session(self):
        """Stores the idempotency key before using it, so that a repeat gets the same session."""
        self.books.execute("INSERT OR IGNORE INTO players VALUES (?, ?)", (self.player, str(uuid.uuid4())))
        key = self.value("SELECT session_key FROM players WHERE name = ?", self.player)
        body = json.dumps({"player": self.player})
        opened = self.call("/v1/sessions", body, {"Idempotency-Key": key})
        # A session that has ended leads to the next. Rotating it again gives the same one.
        while opened["revealed"]:
            opened = self.call(f"/v1/sessions/{opened['session']}/rotate", "{}")["next"]
        return opened

    def settle(self):
        """Sends each bet that has been debited but not yet credited, and credits its win."""
        sql = "SELECT session, nonce, request FROM bets WHERE player = ? AND credit IS NULL"
        for session, nonce, request in self.books.execute(sql, (self.player,)).fetchall():
            try:
                played = self.call(f"/v1/sessions/{session}/rounds", request)["rounds"][0]
            except Refused:
                # An earlier attempt may have been played, so refund only if the session lacks the round.
                # Reveal the session first, so that an attempt still on its way cannot be played later.
                self.call(f"/v1/sessions/{session}/reveal", "{}")
                found = self.call(f"/v1/sessions/{session}/rounds?from={nonce}")["rounds"]
                if not found:
                    self.books.execute("DELETE FROM bets WHERE session = ? AND nonce = ?", (session, nonce))
                    raise
                played = found[0]
            self.books.execute(
                "UPDATE bets SET credit = ?, receipt = ? WHERE session = ? AND nonce = ?",
                (played["total_win"], json.dumps(played["receipt"]), session, nonce),
            )

    def play(self, client_seed, rounds):
        opened = self.open_session()
        # A real wallet shows this to the player, and only then asks for the client seed.
        print("commitment", opened["commitment"])
        session = opened["session"]
        game = next(game for game in self.call("/v1/games")["games"] if game["name"] == opened["name"])
        cost = STAKE * game["modes"][0]["cost"] // 100
        self.settle()
        while self.value("SELECT count(*) FROM bets WHERE player = ?", self.player) < rounds:
            if self.balance() < cost:
                break
            nonce = self.value("SELECT count(*) FROM bets WHERE session = ?", session)
            request = json.dumps({"nonce": nonce, "stake": STAKE, "client_seed": client_seed})
            sql = "INSERT INTO bets (player, session, nonce, request, debit) VALUES (?, ?, ?, ?, ?)"
            self.books.execute(sql, (self.player, session, nonce, request, cost))
            self.settle()


def main():
    if len(sys.argv) != 6 or not sys.argv[5].isdigit() or "GEMFALL_API_KEY" not in os.environ:
        sys.exit(__doc__)
    url, path, player, client_seed, rounds = sys.argv[1:]
    wallet = Wallet(url, os.environ["GEMFALL_API_KEY"], path, player)
    try:
        wallet.play(client_seed, int(rounds))
    except Refused as refusal:
        sys.exit(f"refused: {refusal}")
    finally:
        print("balance", wallet.balance())


if __name__ == "__main__":
    main()
