//! The games in play: who waits, whose clock runs, and who must be told. Each change is stored before it counts.

use std::collections::HashMap;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use gemfall::{ClientSeed, Commitment};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::watch;

use super::refusal::{Refusal, Reply};
use super::store::{AccountId, GameId, Store, Table};
use crate::board::{Colour, Point};
use crate::computer::Level;
use crate::game::{Game, Seat, Seeds, commitment_to};

/// A move that arrived in time may still be waiting for the lock, so a game ends only this long after its deadline.
const CLOCK_GRACE: Duration = Duration::from_secs(1);
/// A player who waits keeps the place for this long without a connection, which is enough to make a new one.
const QUEUE_GRACE: Duration = Duration::from_secs(5);

/// The commitment that a player was shown, and the seed that the player chose after seeing it.
#[derive(Deserialize)]
pub(super) struct Entry {
    commitment: Commitment,
    client_seed: ClientSeed,
}

struct Waiting {
    account: AccountId,
    seeds: Seeds,
    last_seen: Instant,
}

pub(super) struct Hall {
    pub store: Store,
    time_for_a_move: Duration,
    /// Of the games in which a player is to move. They are not stored, so a restart gives the whole time again.
    deadlines: HashMap<GameId, Instant>,
    /// The next to join is paired at once, so at most one waits.
    waiting: Option<Waiting>,
    listeners: HashMap<AccountId, watch::Sender<()>>,
    /// Takes the games in which the computer is to move.
    computer: Sender<Table>,
}

impl Hall {
    pub fn open(store: Store, time_for_a_move: Duration, computer: Sender<Table>) -> Reply<Self> {
        let tables = store.open_tables()?;
        let mut hall = Self {
            store,
            time_for_a_move,
            deadlines: HashMap::new(),
            waiting: None,
            listeners: HashMap::new(),
            computer,
        };
        tables.into_iter().for_each(|table| hall.announce(table));
        Ok(hall)
    }

    /// It changes whenever the player's `state` does.
    pub fn listen(&mut self, account: AccountId) -> watch::Receiver<()> {
        self.listeners.entry(account).or_default().subscribe()
    }

    pub fn tell(&self, account: AccountId) {
        self.listeners.get(&account).into_iter().for_each(|listeners| listeners.send_replace(()));
    }

    /// Starts the next move of a game that has been stored.
    fn announce(&mut self, table: Table) {
        table.accounts.into_iter().flatten().for_each(|account| self.tell(account));
        self.deadlines.remove(&table.id);
        if table.game.computer_to_move().is_some() {
            // The computer stops only with the process, and the next start resumes its games.
            let _ = self.computer.send(table);
        } else if table.game.ending.is_none() {
            self.deadlines.insert(table.id, Instant::now() + self.time_for_a_move);
        }
    }

    fn save(&mut self, table: Table) -> Reply {
        self.store.save(&table)?;
        self.announce(table);
        Ok(())
    }

    pub fn table_of(&self, account: AccountId, id: GameId) -> Reply<(Table, Colour)> {
        let table = self.store.table(id)?;
        let colour = table.colour_of(account).ok_or(Refusal::NoSuchGame)?;
        Ok((table, colour))
    }

    /// A game as its player sees it, without the server's seeds.
    pub fn view(&self, account: AccountId, table: &Table) -> Value {
        let Table { id, game, .. } = table;
        let [black, white] = Colour::BOTH.map(|colour| match game.seat(colour) {
            Seat::Computer(level) => json!({"computer": level}),
            Seat::Player { nickname, .. } => json!({"nickname": nickname}),
        });
        let you = table.colour_of(account);
        json!({
            "id": id, "black": black, "white": white, "you": you, "moves": game.moves,
            "turn": game.ending.is_none().then(|| game.turn()), "ending": game.ending, "winner": game.winner,
            "milliseconds_left": self.deadlines.get(id).map(|deadline| deadline.saturating_duration_since(Instant::now()).as_millis()),
            "commitment": you.and_then(|colour| game.seeds(colour)).map(|seeds| seeds.commitment),
        })
    }

    pub fn state(&self, id: AccountId) -> Reply<Value> {
        let account = self.store.account(id)?;
        let table = account.last_game.map(|game| self.store.table(game)).transpose()?;
        Ok(json!({
            "nickname": account.nickname, "points": self.store.points(id)?,
            "next_commitment": commitment_to(&account.next_seed),
            "waiting": self.waiting.as_ref().is_some_and(|waiting| waiting.account == id),
            "game": table.map(|table| self.view(id, &table)),
        }))
    }

    /// Readies a player for a new game, by leaving the queue and any game against the computer.
    fn enter(&mut self, id: AccountId, Entry { commitment, client_seed }: Entry) -> Reply<Seeds> {
        let account = self.store.account(id)?;
        if commitment != commitment_to(&account.next_seed) {
            return Err(Refusal::StaleCommitment);
        }
        match account.last_game.map(|game| self.store.table(game)).transpose()? {
            Some(table) if table.game.ending.is_some() => {}
            Some(table) if table.game.is_against_computer() => self.give_up(id, table.id)?,
            Some(_) => return Err(Refusal::InAGame),
            None => {}
        }
        self.leave_queue(id);
        Ok(Seeds { commitment, server_seed: account.next_seed, client_seed })
    }

    /// Starts a game between two who are given as black and white, or else the other way round.
    fn start(&mut self, mut sides: [(Option<AccountId>, Seat); 2], is_in_order: bool) -> Reply {
        if !is_in_order {
            sides.reverse();
        }
        let [(black_account, black), (white_account, white)] = sides;
        let table = self.store.add_game([black_account, white_account], Game::new(black, white))?;
        self.announce(table);
        Ok(())
    }

    fn side(&self, account: AccountId, seeds: Seeds) -> Reply<(Option<AccountId>, Seat)> {
        Ok((Some(account), Seat::Player { nickname: self.store.account(account)?.nickname, seeds }))
    }

    pub fn challenge(
        &mut self,
        account: AccountId,
        entry: Entry,
        level: Level,
        goes_first: bool,
    ) -> Reply {
        let seeds = self.enter(account, entry)?;
        self.start([self.side(account, seeds)?, (None, Seat::Computer(level))], goes_first)
    }

    pub fn join_queue(&mut self, account: AccountId, entry: Entry) -> Reply {
        let seeds = self.enter(account, entry)?;
        if let Some(other) = &self.waiting {
            let is_black = seeds.is_black_against(&other.seeds);
            self.start(
                [self.side(account, seeds)?, self.side(other.account, other.seeds.clone())?],
                is_black,
            )?;
            self.waiting = None;
        } else {
            self.waiting = Some(Waiting { account, seeds, last_seen: Instant::now() });
            self.tell(account);
        }
        Ok(())
    }

    pub fn leave_queue(&mut self, account: AccountId) {
        if self.waiting.take_if(|waiting| waiting.account == account).is_some() {
            self.tell(account);
        }
    }

    /// `number` counts the game's moves from 1, so that a request that comes twice plays once.
    pub fn play(
        &mut self,
        account: AccountId,
        id: GameId,
        number: usize,
        point: Point,
        arrived: Instant,
    ) -> Reply {
        let (mut table, colour) = self.table_of(account, id)?;
        match table.game.moves.len() + 1 {
            next if number < next => return Err(Refusal::AlreadyMoved),
            _ if table.game.ending.is_some() => return Err(Refusal::GameOver),
            next if number > next || colour != table.game.turn() => {
                return Err(Refusal::NotYourTurn);
            }
            _ if self.deadlines.get(&id).is_some_and(|&deadline| deadline < arrived) => {
                return Err(Refusal::TooLate);
            }
            _ => table.game.play(point)?,
        }
        self.save(table)
    }

    /// The store refuses it if the player has left meanwhile.
    pub fn play_for_computer(&mut self, mut table: Table, point: Point) -> Reply {
        table.game.play(point)?;
        self.save(table)
    }

    pub fn give_up(&mut self, account: AccountId, id: GameId) -> Reply {
        let (mut table, colour) = self.table_of(account, id)?;
        table.game.give_up(colour);
        self.save(table)
    }

    /// Ends the games whose time has run out, and forgets those who have gone.
    pub fn check_clocks(&mut self) -> Reply {
        let now = Instant::now();
        self.listeners.retain(|_, listeners| !listeners.is_closed());
        if let Some(waiting) =
            self.waiting.as_mut().filter(|waiting| self.listeners.contains_key(&waiting.account))
        {
            waiting.last_seen = now;
        }
        self.waiting.take_if(|waiting| now - waiting.last_seen > QUEUE_GRACE);

        let late: Vec<_> = self
            .deadlines
            .iter()
            .filter(|&(_, &deadline)| deadline + CLOCK_GRACE < now)
            .map(|(&id, _)| id)
            .collect();
        for id in late {
            let mut table = self.store.table(id)?;
            // To close the page is to leave, which costs nothing against the computer.
            let is_watched =
                table.accounts.iter().flatten().any(|account| self.listeners.contains_key(account));
            match table.game.is_against_computer() && !is_watched {
                true => table.game.give_up(table.game.turn()),
                false => table.game.run_out_of_time(),
            }
            self.save(table)?;
        }
        Ok(())
    }
}
