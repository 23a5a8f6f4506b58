#!/usr/bin/env python3
"""A small wallet in front of `gemfall serve`, which debits and credits each round exactly once.

    GEMFALL_API_KEY=... python3 wallet.py http://127.0.0.1:8080 wallet.db alice 'her seed' 20

It plays until the player has had that many rounds in that currency, or cannot pay for another. It needs
only Python's standard library. Run only one copy at a time for each player.

You can kill the wallet or the server, or cut the network, at any moment. When you run the wallet again,
it continues where it stopped. Three rules make that safe:

1. The debit is stored before the bet is sent, under the bet's session and nonce.
2. A bet without a clear answer is sent again, unchanged. The server plays a nonce only once.
3. The credit is stored under the same session and nonce, so it cannot be stored twice.
"""

import argparse
import hashlib
import http.client
import json
import os
import sqlite3
import sys
import time
import urllib.error
import urllib.request
import uuid
from typing import Any, Optional

OPENING_BALANCE = 100_000

# A seat is a player's place at one game, in one currency. It leads to that player's current session.
SCHEMA = """
CREATE TABLE IF NOT EXISTS seats (terms TEXT PRIMARY KEY, idempotency_key TEXT NOT NULL, session TEXT);
CREATE TABLE IF NOT EXISTS bets (
    player TEXT NOT NULL, currency TEXT NOT NULL, session TEXT NOT NULL, nonce INTEGER NOT NULL,
    request TEXT NOT NULL, debit INTEGER NOT NULL, credit INTEGER, receipt TEXT,
    PRIMARY KEY (session, nonce)
);
"""

Json = dict[str, Any]


class Refused(Exception):
    """The server refused the request for good, and stored nothing for this attempt."""


class PlayersDevice:
    """Stands in for the player's own software. A real wallet must never learn a link before its bet."""

    def __init__(self, seed: str, session: Json, rounds: int) -> None:
        self.seed = seed
        self.links: list[str] = []
        if session["blind"]:
            # Each session gets a chain of its own, since the operator knows the links of earlier ones.
            link = hashlib.sha256(f"{seed}:{session['commitment']}".encode()).hexdigest()
            for _ in range(rounds + 1):
                self.links.append(link)
                link = hashlib.sha256(f"gemfall/1/link:{link}".encode()).hexdigest()
            self.links.reverse()

    def secrets_for(self, nonce: int) -> Json:
        if self.links:
            return {"client_seed": self.links[0], "link": self.links[nonce + 1]}
        return {"client_seed": self.seed}


class Wallet:
    SESSION_ROUNDS = 10_000

    def __init__(self, url: str, api_key: str, path: str, player: str, currency: str) -> None:
        self.url, self.api_key, self.account = url, api_key, (player, currency)
        self.books = sqlite3.connect(path, isolation_level=None)
        self.books.executescript(SCHEMA)

    def call(self, path: str, body: Optional[str] = None, headers: Optional[Json] = None) -> Any:
        """Repeats a request until the server either accepts it or refuses it for good."""
        headers = {"Authorization": f"Bearer {self.api_key}", **(headers or {})}
        request = urllib.request.Request(self.url + path, body.encode() if body else None, headers)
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

    def value(self, sql: str, *parameters: object) -> Any:
        return self.books.execute(sql, parameters).fetchone()[0]

    def of_account(self, figure: str) -> int:
        return int(self.value(f"SELECT {figure} FROM bets WHERE player = ? AND currency = ?", *self.account))

    def balance(self) -> int:
        return OPENING_BALANCE + self.of_account("coalesce(sum(coalesce(credit, 0) - debit), 0)")

    def open_session(self, game: Optional[str], blind: bool) -> Any:
        """Stores the idempotency key before using it, so that a repeat gets the same session."""
        player, currency = self.account
        terms = json.dumps({"player": player, "currency": currency, "game": game, "blind": blind})
        self.books.execute("INSERT OR IGNORE INTO seats VALUES (?, ?, NULL)", (terms, str(uuid.uuid4())))
        sql = "SELECT idempotency_key, session FROM seats WHERE terms = ?"
        key, known = self.books.execute(sql, (terms,)).fetchone()
        if known:
            session = self.call(f"/v1/sessions/{known}")
        else:
            session = self.call("/v1/sessions", terms, {"Idempotency-Key": key})
        # A session that has ended leads to the next. Rotating it again gives the same one.
        while session["revealed"] or session["rounds"] >= self.SESSION_ROUNDS:
            try:
                session = self.call(f"/v1/sessions/{session['session']}/rotate", "{}")["next"]
            except Refused as refusal:
                if json.loads(str(refusal))["code"] != "not_on_offer":
                    raise
                # Those rules were withdrawn, so the player starts afresh on the ones that replace them.
                self.books.execute("DELETE FROM seats WHERE terms = ?", (terms,))
                return self.open_session(game, blind)
        self.books.execute("UPDATE seats SET session = ? WHERE terms = ?", (session["session"], terms))
        return session

    def settle(self) -> bool:
        """Sends each bet that is debited but not yet credited, and credits it. False if a session has ended."""
        is_open = True
        sql = "SELECT session, nonce, request, debit FROM bets WHERE player = ? AND currency = ? AND credit IS NULL"
        for session, nonce, request, debit in self.books.execute(sql, self.account).fetchall():
            path, refusal, found = f"/v1/sessions/{session}", None, []
            try:
                reply = self.call(f"{path}/rounds", request)
                found, is_open = reply["rounds"], not reply["revealed"]
            except Refused as error:
                refusal = error
            if not found:
                # An earlier attempt may have been played, so refund only if the session lacks the round.
                # The reveal stops an attempt that is still on its way. It also plays out a round that
                # awaits moves, which this wallet does not make.
                self.call(f"{path}/reveal", "{}")
                found, is_open = self.call(f"{path}/rounds?from={nonce}")["rounds"], False
            if not found:
                self.books.execute("DELETE FROM bets WHERE session = ? AND nonce = ?", (session, nonce))
                raise refusal or Refused("the session ended without the round")
            played = found[0]
            self.books.execute(
                "UPDATE bets SET debit = ?, credit = ?, receipt = ? WHERE session = ? AND nonce = ?",
                (played["cost"], played["total_win"], json.dumps(played["receipt"]), session, nonce),
            )
            if played["cost"] != debit:
                sys.exit(f"round {nonce} of {session} cost {played['cost']}, not {debit}; the books now say so")
        return is_open

    def play(self, order: argparse.Namespace) -> None:
        self.settle()
        while self.of_account("count(*)") < order.rounds:
            session = self.open_session(order.game, order.blind)
            # A real wallet shows this to the player, and only then asks for the client seed.
            print("commitment", session["commitment"])
            device = PlayersDevice(order.seed, session, self.SESSION_ROUNDS)
            cost, level = price(session, order.mode, order.stake)
            for nonce in range(session["rounds"], self.SESSION_ROUNDS):
                if self.of_account("count(*)") >= order.rounds or self.balance() < cost:
                    return
                request = json.dumps({"nonce": nonce, "stake": order.stake, **level, **device.secrets_for(nonce)})
                sql = "INSERT INTO bets (player, currency, session, nonce, request, debit) VALUES (?, ?, ?, ?, ?, ?)"
                self.books.execute(sql, (*self.account, session["session"], nonce, request, cost))
                if not self.settle():
                    break


def price(session: Json, mode: Optional[str], stake: int) -> tuple[int, Json]:
    """A round's cost, and the field that picks its mode. The game on offer may by now have other prices."""
    for offered in session["modes"]:
        if mode in (None, offered["name"], str(offered["level"])):
            return stake * offered["cost"] // 100, {"level": offered["level"]} if mode else {}
    sys.exit(f"{session['name']} has no mode named {mode}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("url", help="the server")
    parser.add_argument("database", help="the wallet's own books")
    parser.add_argument("player")
    parser.add_argument("seed", help="the client seed, or with --blind the secret behind the player's chains")
    parser.add_argument("rounds", type=int)
    parser.add_argument("--game", help="by default, the first on offer")
    parser.add_argument("--mode", help="a bet mode, such as ante or buy")
    parser.add_argument("--currency", default="EUR")
    parser.add_argument("--stake", type=int, default=100, help="in minor units")
    parser.add_argument("--blind", action="store_true")
    order = parser.parse_args()
    if not os.environ.get("GEMFALL_API_KEY"):
        parser.error("set GEMFALL_API_KEY")
    wallet = Wallet(order.url, os.environ["GEMFALL_API_KEY"], order.database, order.player, order.currency)
    try:
        wallet.play(order)
    except Refused as refusal:
        sys.exit(f"refused: {refusal}")
    finally:
        print("balance", wallet.balance())


if __name__ == "__main__":
    main()
