//! A `postgres://` address with libpq's variables, and how it is shown without its password.

use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;
use std::{env, fmt};

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode, TargetSessionAttrs};

use crate::service::ledger::{LedgerError, Result};

/// How long a silent network is waited for.
const NETWORK_TIMEOUT: Duration = Duration::from_secs(10);

/// libpq's variables, with the option that each gives where the address does not.
const HONOURED: [(&str, &str); 14] = [
    ("PGHOST", "host"),
    ("PGHOSTADDR", "hostaddr"),
    ("PGPORT", "port"),
    ("PGDATABASE", "dbname"),
    ("PGUSER", "user"),
    ("PGPASSWORD", "password"),
    ("PGOPTIONS", "options"),
    ("PGAPPNAME", "application_name"),
    ("PGCONNECT_TIMEOUT", "connect_timeout"),
    ("PGCHANNELBINDING", "channel_binding"),
    ("PGSSLNEGOTIATION", "sslnegotiation"),
    ("PGTARGETSESSIONATTRS", "target_session_attrs"),
    ("PGSSLMODE", "sslmode"),
    ("PGSSLROOTCERT", "sslrootcert"),
];

/// Ignoring one of these would open another database than its user means, or drop a safeguard.
const REFUSED: [&str; 15] = [
    "PGSERVICE",
    "PGPASSFILE",
    "PGREQUIREAUTH",
    "PGREQUIREPEER",
    "PGREQUIRESSL",
    "PGSSLCERT",
    "PGSSLKEY",
    "PGSSLCERTMODE",
    "PGSSLCRL",
    "PGSSLCRLDIR",
    "PGSSLMINPROTOCOLVERSION",
    "PGSSLMAXPROTOCOLVERSION",
    "PGGSSENCMODE",
    "PGLOADBALANCEHOSTS",
    "PGMINPROTOCOLVERSION",
];

/// It has no `Debug`, and no message quotes it, because it may hold a password.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Address(String);

pub(super) struct Settings {
    /// One for each host. The driver would wait for ever on one that accepts and then hangs.
    pub hosts: Vec<Config>,
    pub root_certificates: Option<PathBuf>,
}

fn bad_address(cause: &str) -> LedgerError {
    LedgerError::storage(
        format!("the ledger's address {cause}"),
        "write postgres://USER:PASSWORD@HOST:PORT/DATABASE?OPTION=VALUE&..., with %40 for an @ in a name or password",
    )
}

impl Address {
    /// Takes mistyped addresses too, which as paths would show their passwords in messages.
    pub fn recognise(text: &str) -> Option<Self> {
        let has_drive =
            matches!(text.as_bytes(), [letter, b':', b'/', ..] if letter.is_ascii_alphabetic());
        let has_login = !text.starts_with(['/', '.'])
            && !has_drive
            && text
                .split_once('@')
                .is_some_and(|(login, _)| login.contains(':') && !login.contains('\\'));
        let signs = ["://", "postgres:", "postgresql:", "password="];
        let is_address = has_login || signs.iter().any(|sign| text.contains(sign));
        is_address.then(|| Self(text.trim().into()))
    }

    pub(super) fn settings(&self) -> Result<Settings> {
        self.settings_with(|name| env::var(name).ok().filter(|value| !value.is_empty()))
    }

    fn settings_with(&self, variable: impl Fn(&str) -> Option<String>) -> Result<Settings> {
        let is_set = |name: &&str| variable(name).is_some_and(|value| value != "disable");
        if let Some(name) = REFUSED.into_iter().find(is_set) {
            return Err(LedgerError::storage(
                format!("{name} is set, and gemfall cannot do what it asks"),
                "unset it, and use the options and variables in docs/postgres.md",
            ));
        }
        let (login, hosts, database, written) = self.parts()?;
        let is_written = |option: &str| {
            written.iter().any(|given| given.split('=').next() == Some(option))
                || match option {
                    "host" => !hosts.is_empty(),
                    "dbname" => database.len() > 1,
                    "user" => login.starts_with(|first| !":@".contains(first)),
                    "password" => login.contains(':'),
                    _ => false,
                }
        };
        let mut options: Vec<String> = written.iter().map(|&option| option.into()).collect();
        let mut default_port = None;
        for (name, option) in HONOURED.into_iter().filter(|(_, option)| !is_written(option)) {
            let Some(value) = variable(name) else { continue };
            let entry = format!("{option}={}", utf8_percent_encode(&value, NON_ALPHANUMERIC));
            if !option.starts_with("ssl")
                && format!("postgres://?{entry}").parse::<Config>().is_err()
            {
                let cause = format!("{name} has a value that gemfall does not take");
                return Err(LedgerError::storage(cause, "correct it, or unset it"));
            }
            if option == "port" { default_port = Some(value) } else { options.push(entry) }
        }
        // The driver knows neither `sslrootcert` nor the modes that check a certificate.
        let mut take = |start: &str| {
            let last = options.extract_if(.., |option| option.starts_with(start)).last()?;
            Some(percent_decode_str(&last[start.len()..]).decode_utf8_lossy().into_owned())
        };
        let (mode, roots, options) = (take("sslmode="), take("sslrootcert="), options.join("&"));

        let config = |host: &str| {
            let has_port = host.rsplit(']').next().is_some_and(|end| end.contains(':'));
            let (port, port_option) = match default_port.as_ref().filter(|_| !has_port) {
                Some(port) if host.is_empty() => (String::new(), format!("port={port}&")),
                Some(port) => (format!(":{port}"), String::new()),
                None => Default::default(),
            };
            let mut config: Config =
                format!("postgres://{login}{host}{port}{database}?{port_option}{options}")
                    .parse()
                    .map_err(|_| {
                        bad_address("has a bad port, or an option that gemfall does not take")
                    })?;
            if config.get_hosts().len() != 1
                || config.get_ports().len() > 1
                || host.starts_with(':')
            {
                return Err(bad_address(
                    "must name its host and port once, before the database or as options",
                ));
            }
            // Live seeds cross this connection, so TLS is never tried and then given up.
            config.ssl_mode(match mode.as_deref() {
                Some("disable") => SslMode::Disable,
                None if roots.is_none() && is_local(&config) => SslMode::Disable,
                None | Some("require" | "verify-ca" | "verify-full") => SslMode::Require,
                Some(_) => {
                    return Err(bad_address(
                        "or PGSSLMODE has an sslmode other than verify-full or disable",
                    ));
                }
            });
            Ok(with_defaults(config))
        };
        Ok(Settings {
            hosts: hosts.split(',').map(config).collect::<Result<_>>()?,
            root_certificates: roots.filter(|path| path != "system").map(PathBuf::from),
        })
    }

    /// The login with its `@`, the hosts, the database with its `/`, and the options. The driver reads each.
    fn parts(&self) -> Result<(&str, &str, &str, Vec<&str>)> {
        let rest =
            ["postgres://", "postgresql://"].iter().find_map(|scheme| self.0.strip_prefix(scheme));
        let rest = rest.ok_or_else(|| bad_address("does not start with postgres://"))?;
        let (login, rest) = rest.split_at(rest.find('@').map_or(0, |at| at + 1));
        let (place, options) = rest.split_once('?').unwrap_or((rest, ""));
        let (hosts, database) = place.split_at(place.find('/').unwrap_or(place.len()));
        // After each of these slips a part of the password would pass for something that messages show.
        let user = login.split(':').next().unwrap_or_default().to_lowercase();
        if rest.contains('@') || user.contains('?') || login.contains("password=") {
            return Err(bad_address("has an @ too many"));
        }
        if user.contains("%3a") || place.contains('=') || options.contains('?') {
            return Err(bad_address("has a :, ? or & out of place"));
        }
        Ok((login, hosts, database, options.split('&').filter(|it| !it.is_empty()).collect()))
    }
}

fn with_defaults(mut config: Config) -> Config {
    if config.get_application_name().is_none() {
        config.application_name("gemfall");
    }
    config.connect_timeout(*config.get_connect_timeout().unwrap_or(&NETWORK_TIMEOUT));
    config.tcp_user_timeout(*config.get_tcp_user_timeout().unwrap_or(&NETWORK_TIMEOUT));
    config.keepalives_idle(config.get_keepalives_idle().min(NETWORK_TIMEOUT));
    config.target_session_attrs(TargetSessionAttrs::ReadWrite);
    config
}

fn is_local(config: &Config) -> bool {
    let is_local = |host: &Host| match host {
        Host::Tcp(name) => {
            name == "localhost" || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
        }
        #[cfg(unix)]
        Host::Unix(_) => true,
    };
    config.get_hosts().iter().all(is_local)
        && config.get_hostaddrs().iter().all(IpAddr::is_loopback)
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Ok(Settings { hosts, .. }) = self.settings() else {
            return f.write_str("postgres://...");
        };
        let config = &hosts[0];
        let hosts = hosts.iter().map(|config| {
            let port = config.get_ports().first().unwrap_or(&5432);
            match &config.get_hosts()[0] {
                Host::Tcp(name) if name.contains(':') => format!("[{name}]:{port}"),
                Host::Tcp(name) => format!("{name}:{port}"),
                #[cfg(unix)]
                Host::Unix(folder) => {
                    format!("{}:{port}", folder.to_string_lossy().replace('/', "%2F"))
                }
            }
        });
        let user = config.get_user().map(|user| format!("{user}@")).unwrap_or_default();
        let hosts = hosts.collect::<Vec<_>>().join(",");
        write!(f, "postgres://{user}{hosts}/{}", config.get_dbname().unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_spelling_shows_the_password() {
        for text in [
            "postgres://me:hunter2@db/games",
            "postgresql://me:hunter/2?@db/games?sslmode=verify-full",
            "postgres://me:x@hunter2@db/games",
            "postgres://me:hunter2/games",
            "postgres://db/games?password=hunter2",
            "postgres://db:5432/games?password=x@hunter2",
            "postgres://db/games?password=x&hunter2",
            "postgress://me:hunter2@db/games",
            "postgres:/me:hunter2@db/games",
            "host=db password=hunter2",
            "me:hunter2@db/games",
            "postgres://me%3Ahunter2@db/games",
            "postgres://db/games&password=hunter2",
            "postgres://db/games?sslrootcert=a?password=hunter2",
        ] {
            let address = Address::recognise(text).unwrap();
            let error = address.settings().err().map(|error| error.to_string());
            assert!(!format!("{address} {error:?}").contains("hunter"), "{text}");
        }
        let address = Address::recognise("postgres://me:hunter2@a,[::1]:7/games").unwrap();
        assert_eq!(address.to_string(), "postgres://me@a:5432,[::1]:7/games");
    }

    #[test]
    fn a_path_with_an_at_sign_is_a_file() {
        for path in ["C:/Users/ann@corp/gemfall.db", r"C:\Users\ann@corp\gemfall.db", "./a:b@c"] {
            assert!(Address::recognise(path).is_none(), "{path}");
        }
    }

    #[test]
    fn only_this_machine_is_reached_without_tls_by_default() {
        let mode = |text| {
            Address(format!("postgres://{text}"))
                .settings_with(|_| None)
                .or(Err(()))
                .map(|found| found.hosts.last().unwrap().get_ssl_mode())
        };
        for plain in [
            "localhost/g",
            "u@127.0.0.1:1/g",
            "[::1]/g",
            #[cfg(unix)]
            "u@/g?host=/run/postgresql&port=1",
            "db/g?sslmode=disable",
        ] {
            assert_eq!(mode(plain), Ok(SslMode::Disable), "{plain}");
        }
        for secure in [
            "db/g",
            "localhost,db/g",
            "localhost/g?hostaddr=192.0.2.1",
            "localhost/g?sslrootcert=a",
            "localhost/g?sslmode=require",
        ] {
            assert_eq!(mode(secure), Ok(SslMode::Require), "{secure}");
        }
        assert!(mode("db/g?sslmode=prefer").is_err() && mode("db/g?host=/run").is_err());
    }

    #[test]
    fn variables_give_only_what_the_address_leaves_out() {
        let variables = [
            ("PGHOST", "h"),
            ("PGPORT", "7"),
            ("PGDATABASE", "d b"),
            ("PGUSER", "u"),
            ("PGPASSWORD", "p&"),
        ];
        let read = |text: &str| {
            let variable = |name: &str| Some(variables.iter().find(|it| it.0 == name)?.1.into());
            let config = Address(text.into()).settings_with(variable).ok().unwrap().hosts.remove(0);
            let (user, database) = (config.get_user().unwrap(), config.get_dbname().unwrap());
            let password = str::from_utf8(config.get_password().unwrap()).unwrap();
            format!(
                "{user} {password} {:?} {:?} {database}",
                config.get_hosts(),
                config.get_ports()
            )
        };
        assert_eq!(read("postgres://"), r#"u p& [Tcp("h")] [7] d b"#);
        assert_eq!(read("postgres://me@[::1]/"), r#"me p& [Tcp("::1")] [7] d b"#);
        assert_eq!(read("postgres://me:x@db:5432/games"), r#"me x [Tcp("db")] [5432] games"#);
        assert_eq!(read("postgres://?host=a&port=1&dbname=g"), r#"u p& [Tcp("a")] [1] g"#);
    }
}
