//! A `postgres://` address: what it says, how it is shown without its password, and its TLS.

use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use std::{env, fmt};

use percent_encoding::percent_decode_str;
use rustls::client::WebPkiServerVerifier;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode, TargetSessionAttrs};
use tokio_postgres_rustls::MakeRustlsConnect;
use x509_cert::der::Decode;

use super::certificate::Verifier;
use crate::service::ledger::{LedgerError, Result};

/// How long a silent network is waited for.
const NETWORK_TIMEOUT: Duration = Duration::from_secs(10);

/// It has no `Debug`, and no message quotes it, because it may hold a password.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Address(String);

pub(super) struct Settings {
    /// One for each host, to be tried in turn.
    pub hosts: Vec<Config>,
    root_certificates: Option<PathBuf>,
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
        let mode = env::var("PGSSLMODE").ok();
        let mut settings = self.parse(mode.as_deref()).map_err(|cause| LedgerError::Storage {
            cause: format!("the ledger's address {cause}"),
            remedy: "write postgres://USER:PASSWORD@HOST:PORT/DATABASE?OPTION=VALUE&..., with %40 for an @ in a name or password",
        })?;
        for config in &mut settings.hosts {
            if let (None, Some(password)) = (config.get_password(), env::var_os("PGPASSWORD")) {
                config.password(password.into_encoded_bytes());
            }
            if config.get_application_name().is_none() {
                config.application_name("gemfall");
            }
            config.connect_timeout(*config.get_connect_timeout().unwrap_or(&NETWORK_TIMEOUT));
            config.tcp_user_timeout(*config.get_tcp_user_timeout().unwrap_or(&NETWORK_TIMEOUT));
            config.keepalives_idle(config.get_keepalives_idle().min(NETWORK_TIMEOUT));
            config.target_session_attrs(TargetSessionAttrs::ReadWrite);
        }
        Ok(settings)
    }

    fn parse<'a>(
        &'a self,
        mut mode: Option<&'a str>,
    ) -> std::result::Result<Settings, &'static str> {
        let rest =
            ["postgres://", "postgresql://"].iter().find_map(|scheme| self.0.strip_prefix(scheme));
        let rest = rest.ok_or("does not start with postgres://")?;
        let (login, rest) = rest.split_at(rest.find('@').map_or(0, |at| at + 1));
        let (place, options) = rest.split_once('?').unwrap_or((rest, ""));
        let (hosts, database) = place.split_at(place.find('/').unwrap_or(place.len()));
        // After each of these slips a part of the password would pass for something that messages show.
        let user = login.split(':').next().unwrap_or_default().to_lowercase();
        if rest.contains('@') || user.contains('?') || login.contains("password=") {
            return Err("has an @ too many");
        }
        if user.contains("%3a") || place.contains('=') || options.contains('?') {
            return Err("has a :, ? or & out of place");
        }

        let (mut root_certificates, mut others) = (None, Vec::new());
        for option in options.split('&').filter(|option| !option.is_empty()) {
            match option.split_once('=') {
                Some(("sslmode", value)) => mode = Some(value),
                Some(("sslrootcert", path)) => {
                    root_certificates = Some(percent_decode_str(path).decode_utf8_lossy());
                }
                _ => others.push(option),
            }
        }
        let config = |host: &str| {
            let mut config: Config =
                format!("postgres://{login}{host}{database}?{}", others.join("&"))
                    .parse()
                    .or(Err("has a bad port, or an option that gemfall does not take"))?;
            if config.get_hosts().len() != 1
                || config.get_ports().len() > 1
                || host.starts_with(':')
            {
                return Err("must name its host and port once, before the database or as options");
            }
            // Live seeds cross this connection, so TLS is never tried and then given up.
            config.ssl_mode(match mode {
                Some("disable") => SslMode::Disable,
                None if root_certificates.is_none() && is_local(&config) => SslMode::Disable,
                None | Some("require" | "verify-ca" | "verify-full") => SslMode::Require,
                Some(_) => {
                    return Err("or PGSSLMODE has an sslmode other than verify-full or disable");
                }
            });
            Ok(config)
        };
        let hosts = hosts.split(',').map(config).collect::<std::result::Result<_, _>>()?;
        let root_certificates =
            root_certificates.filter(|path| path != "system").map(|path| PathBuf::from(&*path));
        Ok(Settings { hosts, root_certificates })
    }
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

impl Settings {
    pub fn tls(&self) -> Result<MakeRustlsConnect> {
        let fault = |cause: String| LedgerError::Storage {
            cause,
            remedy: "give sslrootcert the PEM file of the authority that signed the server's certificate",
        };
        let (mut roots, mut own_roots) = (rustls::RootCertStore::empty(), Vec::new());
        if let Some(path) = &self.root_certificates {
            for certificate in CertificateDer::pem_file_iter(path).into_iter().flatten().flatten() {
                own_roots.extend(x509_cert::Certificate::from_der(&certificate));
                roots.add_parsable_certificates([certificate]);
            }
            if own_roots.is_empty() && roots.is_empty() {
                return Err(fault(format!("cannot read a certificate from {}", path.display())));
            }
        } else if self.hosts.iter().any(|config| config.get_ssl_mode() != SslMode::Disable) {
            roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        }
        #[allow(deprecated, reason = "the post-quantum provider adds minutes of C to every build")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let verifier = Verifier {
            web: WebPkiServerVerifier::builder_with_provider(roots.into(), Arc::clone(&provider))
                .build()
                .ok(),
            own_roots,
            algorithms: provider.signature_verification_algorithms,
        };
        let builder = rustls::ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|error| fault(error.to_string()))?;
        let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
        Ok(MakeRustlsConnect::new(builder.with_no_client_auth()))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Ok(Settings { hosts, .. }) = self.parse(None) else {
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
                .parse(None)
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
}
