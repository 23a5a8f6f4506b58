//! One blocking connection, which sends many statements in one round trip.

use std::collections::{BTreeSet, HashMap};
use std::error::Error as _;
use std::pin::pin;
use std::time::Duration;

use futures_util::future::{maybe_done, poll_immediate};
use tokio::runtime::{Builder, Runtime};
use tokio_postgres::binary_copy::BinaryCopyInWriter;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Config, SimpleQueryMessage, Statement};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::address::Address;
use super::joined::{Request, Shape, joined_sql};
use super::tls;
use crate::service::ledger::database::{Row, Value};
use crate::service::ledger::{LedgerError, Result};

/// The server ends a transaction that a frozen process left open before others give up on its
/// locks, and they give up before `ANSWER_WAIT`. `synchronous_commit` is set even where it is right,
/// so that a reload of the server's settings cannot weaken it. With `local`, a commit would not wait for
/// a synchronous standby, and a failover could lose it.
const SESSION_SETTINGS: &str = "
    SET search_path = gemfall;
    SET idle_in_transaction_session_timeout = '30s';
    SET lock_timeout = '45s';
    SELECT set_config('synchronous_commit',
      regexp_replace(current_setting('synchronous_commit'), '^(off|local)$', 'on'), false)";
const ANSWER_WAIT: Duration = Duration::from_secs(60);
const UNREACHABLE: &str = "check the host and the port, and that the server is up";
const RETRY: &str = "check that the server is up, then repeat the request with the same nonce";

pub(super) struct Connection {
    client: Client,
    statements: HashMap<Shape, Statement>,
    driver: Driver,
}

/// Runs the connection only while a call waits on it.
struct Driver(Option<Runtime>);

impl Driver {
    fn wait<T>(&self, limit: Duration, work: impl Future<Output = T>) -> Option<T> {
        self.0.as_ref()?.block_on(async { tokio::time::timeout(limit, work).await.ok() })
    }

    fn finish<T>(
        &self,
        work: impl Future<Output = std::result::Result<T, tokio_postgres::Error>>,
    ) -> Result<T> {
        let silence =
            || LedgerError::Storage { cause: "PostgreSQL did not answer".into(), remedy: RETRY };
        Ok(self.wait(ANSWER_WAIT, work).ok_or_else(silence)??)
    }
}

impl Drop for Driver {
    /// The usual way to drop a runtime panics inside another, where the service drops its readers.
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}

impl Connection {
    pub fn open(address: &Address) -> Result<Self> {
        let mut connection = Self::reach(address)?;
        connection.script(SESSION_SETTINGS).map(|()| connection)
    }

    /// Refuses a pooler that moves a client between the server's sessions, which hold our settings and
    /// prepared statements. In this order of turns, one that reuses its last session shows both clients
    /// the same process, and one that takes sessions in rotation shows a client two.
    pub fn require_own_sessions(address: &Address) -> Result<()> {
        let clients = [Self::reach(address)?, Self::reach(address)?];
        let mut seen = [BTreeSet::new(), BTreeSet::new()];
        for turn in [0, 1, 1, 0, 0, 1] {
            let Self { client, driver, .. } = &clients[turn];
            for message in driver.finish(client.simple_query("SELECT pg_backend_pid()"))? {
                if let SimpleQueryMessage::Row(row) = message {
                    seen[turn].insert(row.get(0).map(String::from));
                }
            }
        }
        if seen[0] == seen[1] || seen.iter().any(|processes| processes.len() > 1) {
            return Err(LedgerError::storage(
                format!(
                    "{address} is a pooler in transaction or statement mode, where requests would fail at random"
                ),
                "connect to PostgreSQL itself, or set pool_mode = session for this database",
            ));
        }
        Ok(())
    }

    /// Tries each host in turn.
    fn reach(address: &Address) -> Result<Self> {
        let settings = address.settings()?;
        let (tls, mut fault) = (tls::connector(&settings)?, (String::new(), ""));
        for config in &settings.hosts {
            let driver = Driver(Some(Builder::new_current_thread().enable_all().build()?));
            match Self::log_in(driver, config, tls.clone()) {
                Ok(connection) => return Ok(connection),
                Err(refusal) => fault = refusal,
            }
        }
        let (cause, remedy) = (format!("cannot connect to {address}: {}", fault.0), fault.1);
        Err(match remedy {
            UNREACHABLE => LedgerError::Unreachable(cause),
            _ => LedgerError::Storage { cause, remedy },
        })
    }

    fn log_in(
        driver: Driver,
        config: &Config,
        tls: MakeRustlsConnect,
    ) -> std::result::Result<Self, (String, &'static str)> {
        // The client's own timeout covers only the socket, and not a server that accepts and then hangs.
        let login =
            driver.wait(*config.get_connect_timeout().unwrap_or(&ANSWER_WAIT), config.connect(tls));
        let (client, connection) = login
            .ok_or_else(|| ("it did not answer".into(), UNREACHABLE))?
            .map_err(|error| explain(&error, UNREACHABLE))?;
        if connection.parameter("server_encoding") != Some("UTF8") {
            return Err((
                "it cannot store every client seed".into(),
                "make it with `createdb --encoding UTF8`",
            ));
        }
        if let Some(runtime) = &driver.0 {
            runtime.spawn(connection);
        }
        Ok(Self { client, statements: HashMap::new(), driver })
    }

    pub fn script(&mut self, sql: &str) -> Result<()> {
        self.driver.finish(self.client.batch_execute(sql))
    }

    /// Runs the requests in order, and gives the rows of each.
    pub fn send(&mut self, requests: &[Request]) -> Result<Vec<Vec<Row>>> {
        let (client, statements) = (&self.client, &mut self.statements);
        self.driver.finish(async {
            for Request { shape, .. } in requests {
                if !statements.contains_key(shape) {
                    statements.insert(shape.clone(), prepare(client, shape).await?);
                }
            }
            let mut replies = Vec::with_capacity(requests.len());
            for Request { shape, values } in requests {
                let statement = &statements[shape];
                let mut reply = Box::pin(maybe_done(async move {
                    let types = statement.params().iter();
                    let parameters: Vec<_> = values.iter().zip(types).map(parameter).collect();
                    client.query(statement, &parameters).await
                }));
                // A request joins the pipeline when it is first polled.
                poll_immediate(reply.as_mut()).await;
                replies.push(reply);
            }
            let mut results = Vec::with_capacity(replies.len());
            for mut reply in replies {
                reply.as_mut().await;
                let rows = reply.as_mut().take_output().transpose()?;
                results.push(rows.iter().flatten().map(read).collect());
            }
            Ok(results)
        })
    }

    /// Adds whole rows to a table, many times faster than inserts would.
    pub fn copy_in(&mut self, table: &str, rows: &[Vec<Value>]) -> Result<()> {
        self.driver.finish(async {
            let shape = self.client.prepare(&format!("SELECT * FROM {table}")).await?;
            let types: Vec<_> =
                shape.columns().iter().map(|column| column.type_().clone()).collect();
            let sink = self.client.copy_in(&format!("COPY {table} FROM STDIN BINARY")).await?;
            let mut writer = pin!(BinaryCopyInWriter::new(sink, &types));
            for row in rows {
                let values: Vec<_> = row.iter().zip(&types).map(parameter).collect();
                writer.as_mut().write(&values).await?;
            }
            writer.finish().await.map(drop)
        })
    }
}

async fn prepare(
    client: &Client,
    (sql, rows): &Shape,
) -> std::result::Result<Statement, tokio_postgres::Error> {
    let single = client.prepare(sql).await?;
    if *rows == 1 {
        return Ok(single);
    }
    // The server cannot infer the types of a `VALUES` list that is joined to a table.
    let columns = single.params();
    let types: Vec<_> = columns.iter().cycle().take(rows * columns.len()).cloned().collect();
    client.prepare_typed(&joined_sql(sql, *rows, columns.len()), &types).await
}

fn parameter<'a>((value, column): (&'a Value, &Type)) -> &'a (dyn ToSql + Sync) {
    match (value, column) {
        (Value::Number(number), _) => number,
        (Value::Text(text), _) => text,
        (Value::Bytes(bytes), _) => bytes,
        (Value::Null, &Type::INT8) => &None::<i64>,
        (Value::Null, &Type::BYTEA) => &None::<&[u8]>,
        (Value::Null, _) => &None::<&str>,
    }
}

fn read(row: &tokio_postgres::Row) -> Row {
    let values = row.columns().iter().enumerate().map(|(index, column)| {
        match *column.type_() {
            Type::INT8 => row.try_get(index).map(Value::Number),
            Type::BYTEA => row.try_get(index).map(Value::Bytes),
            _ => row.try_get(index).map(Value::Text),
        }
        .unwrap_or(Value::Null)
    });
    Row(values.collect::<Vec<_>>().into_iter())
}

/// The cause and the remedy. A server's `DETAIL` is left out, since it can quote a row with its seed.
fn explain(error: &tokio_postgres::Error, otherwise: &'static str) -> (String, &'static str) {
    let Some(refusal) = error.as_db_error() else {
        let cause =
            error.source().map_or_else(|| error.to_string(), |source| format!("{error}: {source}"));
        let remedy = if cause.contains("channel binding") {
            "channel binding needs TLS and a SCRAM password; add sslmode=verify-full to the address"
        } else if cause.contains("TLS") {
            tls::remedy(&cause)
        } else if cause.contains("password") {
            "give the password in the address or in PGPASSWORD"
        } else {
            otherwise
        };
        return (cause, remedy);
    };
    let remedy = match *refusal.code() {
        SqlState::INVALID_PASSWORD | SqlState::INVALID_AUTHORIZATION_SPECIFICATION => {
            "check the user, the password, sslmode and the server's pg_hba.conf"
        }
        SqlState::INVALID_CATALOG_NAME => "make the database first, with `createdb`",
        SqlState::INSUFFICIENT_PRIVILEGE => "connect as the owner of the database",
        SqlState::DISK_FULL => {
            "free some disk space there, then repeat the request with the same nonce"
        }
        _ => otherwise,
    };
    (refusal.message().into(), remedy)
}

impl From<tokio_postgres::Error> for LedgerError {
    fn from(error: tokio_postgres::Error) -> Self {
        let (cause, remedy) = explain(&error, RETRY);
        Self::Storage { cause: format!("the ledger failed: {cause}"), remedy }
    }
}
