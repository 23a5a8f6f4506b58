//! TLS to a PostgreSQL server, by the web's rules for certificates.

use std::sync::Arc;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::address::Settings;
use crate::service::ledger::{LedgerError, Result};

pub(super) fn connector(settings: &Settings) -> Result<MakeRustlsConnect> {
    let fault = |cause: String| LedgerError::Storage {
        cause,
        remedy: "give sslrootcert the PEM file of the authority that signed the server's certificate",
    };
    let mut roots = rustls::RootCertStore::empty();
    if let Some(path) = &settings.root_certificates {
        roots.add_parsable_certificates(
            CertificateDer::pem_file_iter(path).into_iter().flatten().flatten(),
        );
        if roots.is_empty() {
            return Err(fault(format!("cannot read a certificate from {}", path.display())));
        }
    } else if settings.hosts.iter().any(|config| config.get_ssl_mode() != SslMode::Disable) {
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    }
    #[allow(deprecated, reason = "the post-quantum provider adds minutes of C to every build")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let builder = rustls::ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(|error| fault(error.to_string()))?;
    Ok(MakeRustlsConnect::new(builder.with_root_certificates(roots).with_no_client_auth()))
}

/// What to do about a failed handshake, from the words of its error.
pub(super) fn remedy(cause: &str) -> &'static str {
    if cause.contains("does not support TLS") {
        "set ssl = on there; with sslmode=disable, anyone on the network could read and change the ledger's traffic"
    } else {
        "give sslrootcert the authority that signed the certificate, and use the host name that the certificate is for. \
         Or make a good one with `openssl req -x509 -newkey rsa:2048 -nodes -days 365 -keyout server.key -out server.crt \
         -subj /CN=HOST -addext subjectAltName=DNS:HOST -addext basicConstraints=critical,CA:FALSE`, \
         and give sslrootcert a copy of server.crt"
    }
}
