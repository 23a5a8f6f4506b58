//! The SQLite file. A game's end and its points are one transaction, so a crash keeps both or neither.

use std::error::Error;
use std::fs::OpenOptions;
use std::path::Path;
use std::time::Duration;

use gemfall::ServerSeed;
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{Connection, OptionalExtension, Row, params};
use serde::Serialize;

use super::refusal::{Refusal, Reply};
use crate::board::Colour;
use crate::game::Game;

const WIN_POINTS: i64 = 100;
const LOSS_POINTS: i64 = -10;
pub(super) const LOGIN_SECONDS: u32 = 30 * 24 * 60 * 60;

const APPLICATION_ID: i32 = i32::from_be_bytes(*b"GMKU");
const VERSION: i32 = 1;
const SCHEMA: &str = "
    CREATE TABLE accounts (
        id INTEGER PRIMARY KEY, nickname TEXT NOT NULL, folded TEXT NOT NULL UNIQUE,
        password_hash TEXT NOT NULL, next_seed TEXT NOT NULL, last_game INTEGER
    ) STRICT;
    CREATE TABLE logins (token_hash BLOB PRIMARY KEY, account INTEGER NOT NULL, expires INTEGER NOT NULL) STRICT;
    CREATE TABLE games (id INTEGER PRIMARY KEY, black INTEGER, white INTEGER, is_over INTEGER NOT NULL, game TEXT NOT NULL) STRICT;
    CREATE INDEX games_of_black ON games (black);
    CREATE INDEX games_of_white ON games (white);
    CREATE INDEX open_games ON games (id) WHERE NOT is_over;
    CREATE TABLE scores (account INTEGER, mode TEXT, points INTEGER NOT NULL, PRIMARY KEY (account, mode)) STRICT;
    CREATE INDEX top_scores ON scores (mode, points DESC, account);";

pub(super) type AccountId = i64;
pub(super) type GameId = i64;

pub(super) struct Account {
    pub nickname: String,
    /// The server's seed for this player's next game.
    pub next_seed: ServerSeed,
    pub last_game: Option<GameId>,
}

#[derive(Clone)]
pub(super) struct Table {
    pub id: GameId,
    /// By colour. The computer has none.
    pub accounts: [Option<AccountId>; 2],
    pub game: Game,
}

#[derive(Serialize)]
pub(super) struct Score {
    nickname: String,
    points: i64,
}

/// Each has its own points.
#[derive(Serialize)]
pub(super) struct ByMode<T> {
    computer: T,
    player: T,
}

fn by_mode<T>(of: impl Fn(&str) -> rusqlite::Result<T>) -> Reply<ByMode<T>> {
    Ok(ByMode { computer: of("computer")?, player: of("player")? })
}

impl Table {
    fn from_row(row: &Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self {
            id: row.get("id")?,
            accounts: [row.get("black")?, row.get("white")?],
            game: row.get("game")?,
        })
    }

    pub fn colour_of(&self, account: AccountId) -> Option<Colour> {
        Colour::BOTH.into_iter().find(|&colour| self.accounts[colour as usize] == Some(account))
    }
}

impl FromSql for Game {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map_err(FromSqlError::other)
    }
}

fn new_seed() -> Reply<ServerSeed> {
    ServerSeed::generate().map_err(Refusal::failed)
}

pub(super) struct Store(Connection);

impl Store {
    pub fn open(path: &Path) -> Result<Self, Box<dyn Error>> {
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options.append(true).create(true).open(path)?;
        let connection = Connection::open(path)?;
        connection.busy_timeout(Duration::from_secs(1))?;
        let number = |sql| connection.query_row(sql, [], |row| row.get::<_, i32>(0));
        let is_new = match (number("PRAGMA application_id")?, number("PRAGMA user_version")?) {
            (0, 0) if number("SELECT count(*) FROM sqlite_schema")? == 0 => true,
            (APPLICATION_ID, VERSION) => false,
            (APPLICATION_ID, _) => return Err("a later version of gemfall-gomoku wrote it".into()),
            _ => return Err("it is another program's database".into()),
        };
        // The clocks and the queue are in this process's memory, so no second server may share the file.
        connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; BEGIN EXCLUSIVE")?;
        if is_new {
            connection.execute_batch(&format!(
                "{SCHEMA} PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {VERSION}"
            ))?;
        }
        connection.execute_batch("COMMIT")?;
        Ok(Self(connection))
    }

    pub fn add_account(
        &self,
        nickname: &str,
        folded: &str,
        password_hash: &str,
    ) -> Reply<AccountId> {
        let sql = "INSERT INTO accounts (nickname, folded, password_hash, next_seed) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING";
        match self.0.execute(sql, [nickname, folded, password_hash, new_seed()?.expose()])? {
            0 => Err(Refusal::NicknameTaken),
            _ => Ok(self.0.last_insert_rowid()),
        }
    }

    pub fn password_hash(&self, folded: &str) -> Reply<(AccountId, String)> {
        let found = self.0.query_row(
            "SELECT id, password_hash FROM accounts WHERE folded = ?",
            [folded],
            |row| row.try_into(),
        );
        found.optional()?.ok_or(Refusal::WrongLogin)
    }

    pub fn account(&self, id: AccountId) -> Reply<Account> {
        let mut select = self
            .0
            .prepare_cached("SELECT nickname, next_seed, last_game FROM accounts WHERE id = ?")?;
        let (nickname, seed, last_game): (_, String, _) =
            select.query_row([id], |row| row.try_into())?;
        Ok(Account { nickname, next_seed: seed.parse().map_err(Refusal::failed)?, last_game })
    }

    pub fn add_login(&self, token_hash: &[u8], account: AccountId) -> Reply {
        self.0.execute("DELETE FROM logins WHERE expires < unixepoch()", [])?;
        self.0.execute(
            "INSERT INTO logins VALUES (?, ?, unixepoch() + ?)",
            params![token_hash, account, LOGIN_SECONDS],
        )?;
        Ok(())
    }

    pub fn logged_in(&self, token_hash: &[u8]) -> Reply<AccountId> {
        let mut select = self.0.prepare_cached(
            "SELECT account FROM logins WHERE token_hash = ? AND expires > unixepoch()",
        )?;
        select.query_row([token_hash], |row| row.get(0)).optional()?.ok_or(Refusal::NotLoggedIn)
    }

    pub fn remove_login(&self, token_hash: &[u8]) -> Reply {
        Ok(self.0.execute("DELETE FROM logins WHERE token_hash = ?", [token_hash]).map(drop)?)
    }

    /// Uses up each player's seed.
    pub fn add_game(&mut self, accounts: [Option<AccountId>; 2], game: Game) -> Reply<Table> {
        let transaction = self.0.transaction()?;
        let text = serde_json::to_string(&game).map_err(Refusal::failed)?;
        transaction.execute(
            "INSERT INTO games VALUES (NULL, ?, ?, FALSE, ?)",
            params![accounts[0], accounts[1], text],
        )?;
        let id = transaction.last_insert_rowid();
        for account in accounts.into_iter().flatten() {
            transaction.execute(
                "UPDATE accounts SET next_seed = ?, last_game = ? WHERE id = ?",
                params![new_seed()?.expose(), id, account],
            )?;
        }
        transaction.commit()?;
        Ok(Table { id, accounts, game })
    }

    /// A game that is over is never written again, so its points are given once.
    pub fn save(&mut self, Table { id, accounts, game }: &Table) -> Reply {
        let transaction = self.0.transaction()?;
        let text = serde_json::to_string(game).map_err(Refusal::failed)?;
        let update = "UPDATE games SET is_over = ?, game = ? WHERE id = ? AND NOT is_over";
        if transaction.prepare_cached(update)?.execute(params![game.ending.is_some(), text, id])?
            == 0
        {
            return Err(Refusal::GameOver);
        }
        let mode = if game.is_against_computer() { "computer" } else { "player" };
        for (colour, points) in game
            .winner
            .into_iter()
            .flat_map(|winner| [(winner, WIN_POINTS), (winner.other(), LOSS_POINTS)])
        {
            if let Some(account) = accounts[colour as usize] {
                let add = "INSERT INTO scores VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET points = points + excluded.points";
                transaction.execute(add, params![account, mode, points])?;
            }
        }
        Ok(transaction.commit()?)
    }

    pub fn table(&self, id: GameId) -> Reply<Table> {
        let mut select = self.0.prepare_cached("SELECT * FROM games WHERE id = ?")?;
        select.query_row([id], Table::from_row).optional()?.ok_or(Refusal::NoSuchGame)
    }

    pub fn open_tables(&self) -> Reply<Vec<Table>> {
        let mut select = self.0.prepare("SELECT * FROM games WHERE NOT is_over")?;
        Ok(select.query_map([], Table::from_row)?.collect::<Result<_, _>>()?)
    }

    /// The latest first.
    pub fn finished_tables(&self, account: AccountId) -> Reply<Vec<Table>> {
        let mut select = self.0.prepare("SELECT * FROM games WHERE (black = ?1 OR white = ?1) AND is_over ORDER BY id DESC LIMIT 20")?;
        Ok(select.query_map([account], Table::from_row)?.collect::<Result<_, _>>()?)
    }

    pub fn points(&self, account: AccountId) -> Reply<ByMode<i64>> {
        let sql = "SELECT coalesce(sum(points), 0) FROM scores WHERE account = ? AND mode = ?";
        by_mode(|mode| {
            self.0.prepare_cached(sql)?.query_row(params![account, mode], |row| row.get(0))
        })
    }

    pub fn top_scores(&self) -> Reply<ByMode<Vec<Score>>> {
        let sql = "SELECT nickname, points FROM scores JOIN accounts ON id = account WHERE mode = ? ORDER BY points DESC, account LIMIT 20";
        by_mode(|mode| {
            self.0
                .prepare_cached(sql)?
                .query_map([mode], |row| Ok(Score { nickname: row.get(0)?, points: row.get(1)? }))?
                .collect()
        })
    }
}
