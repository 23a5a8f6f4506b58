//! Checks a PostgreSQL server's certificate.
//!
//! The recipes in PostgreSQL's manual make certificates that the web's rules refuse: self-signed
//! authorities, X.509 version 1, and a host name only in the common name. libpq takes them. So does
//! this, where they are safe: the user's own `sslrootcert` must hold the certificate itself, or the
//! authority that signed it directly.

use std::sync::Arc;

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::WebPkiSupportedAlgorithms;
use rustls::pki_types::{CertificateDer, ServerName, SignatureVerificationAlgorithm, UnixTime};
use rustls::{CertificateError, DigitallySignedStruct, Error, SignatureScheme};
use x509_cert::Certificate;
use x509_cert::der::asn1::{AnyRef, ObjectIdentifier};
use x509_cert::der::oid::AssociatedOid;
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{
    BasicConstraints, ExtendedKeyUsage, KeyUsage, NameConstraints, SubjectAltName,
};
use x509_cert::spki::AlgorithmIdentifierOwned;

const COMMON_NAME: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.5.4.3");
const SERVER_AUTHENTICATION: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.6.1.5.5.7.3.1");

#[derive(Debug)]
pub(super) struct Verifier {
    /// Absent if no trusted certificate is one that it can read.
    pub web: Option<Arc<WebPkiServerVerifier>>,
    /// The certificates in `sslrootcert`. The system's authorities are never among them.
    pub own_roots: Vec<Certificate>,
    pub algorithms: WebPkiSupportedAlgorithms,
}

fn parse(der: &[u8]) -> Result<Certificate, Error> {
    Certificate::from_der(der).or(Err(CertificateError::BadEncoding.into()))
}

fn extension<'a, T: Decode<'a> + AssociatedOid>(of: &'a Certificate) -> Result<Option<T>, Error> {
    let found = of.tbs_certificate.get::<T>().or(Err(CertificateError::BadEncoding))?;
    Ok(found.map(|(_, extension)| extension))
}

fn is_algorithm(identifier: &AlgorithmIdentifierOwned, wanted: &[u8]) -> bool {
    let der = identifier.to_der().unwrap_or_default();
    AnyRef::from_der(&der).is_ok_and(|sequence| sequence.value() == wanted)
}

fn has_signed(
    signer: &Certificate,
    algorithm: &dyn SignatureVerificationAlgorithm,
    message: &[u8],
    signature: &[u8],
) -> bool {
    let key = &signer.tbs_certificate.subject_public_key_info;
    is_algorithm(&key.algorithm, &algorithm.public_key_alg_id())
        && algorithm
            .verify_signature(key.subject_public_key.raw_bytes(), message, signature)
            .is_ok()
}

fn require_current(certificate: &Certificate, now: UnixTime) -> Result<(), Error> {
    let validity = certificate.tbs_certificate.validity;
    if now.as_secs() < validity.not_before.to_unix_duration().as_secs() {
        Err(CertificateError::NotValidYet.into())
    } else if now.as_secs() > validity.not_after.to_unix_duration().as_secs() {
        Err(CertificateError::Expired.into())
    } else {
        Ok(())
    }
}

/// Whether a trusted certificate may sign others. One with limits on names is left to the web's rules.
fn is_authority(root: &Certificate) -> Result<bool, Error> {
    let is_version_1 = root.tbs_certificate.extensions.is_none();
    Ok(extension::<BasicConstraints>(root)?.map_or(is_version_1, |basic| basic.ca)
        && extension::<KeyUsage>(root)?.is_none_or(|usage| usage.key_cert_sign())
        && extension::<NameConstraints>(root)?.is_none())
}

/// A `*` stands for one whole label at the start.
fn matches(pattern: &str, host: &str) -> bool {
    match (pattern.strip_prefix("*."), host.split_once('.')) {
        (Some(domain), Some((_, rest))) => domain.eq_ignore_ascii_case(rest),
        _ => pattern.eq_ignore_ascii_case(host),
    }
}

/// As in libpq, the common name counts only if there is no alternative name of the host's kind.
fn is_for(certificate: &Certificate, server: &ServerName<'_>) -> Result<bool, Error> {
    let host = server.to_str();
    let address = host.parse().ok().map(|address| match address {
        std::net::IpAddr::V4(address) => address.octets().to_vec(),
        std::net::IpAddr::V6(address) => address.octets().to_vec(),
    });
    let names = extension::<SubjectAltName>(certificate)?.map(|names| names.0).unwrap_or_default();
    let compare = |name: &GeneralName| match (name, &address) {
        (GeneralName::DnsName(name), None) => Some(matches(name.as_str(), &host)),
        (GeneralName::IpAddress(listed), Some(address)) => Some(listed.as_bytes() == address),
        _ => None,
    };
    let listed = names.iter().filter_map(compare).reduce(|one, other| one || other);
    Ok(listed.unwrap_or_else(|| {
        let mut parts = certificate.tbs_certificate.subject.0.iter().flat_map(|part| part.0.iter());
        let name = parts.find(|part| part.oid == COMMON_NAME);
        let name = name.and_then(|name| str::from_utf8(name.value.value()).ok());
        name.is_some_and(|name| if address.is_some() { name == host } else { matches(name, &host) })
    }))
}

impl Verifier {
    fn has_issued(&self, root: &Certificate, certificate: &Certificate) -> bool {
        let signed = certificate.tbs_certificate.to_der().unwrap_or_default();
        let fits = |algorithm: &&dyn SignatureVerificationAlgorithm| {
            is_algorithm(&certificate.signature_algorithm, &algorithm.signature_alg_id())
                && has_signed(root, *algorithm, &signed, certificate.signature.raw_bytes())
        };
        root.tbs_certificate.subject == certificate.tbs_certificate.issuer
            && is_authority(root) == Ok(true)
            && self.algorithms.all.iter().any(fits)
    }

    fn verify_by_own_roots(
        &self,
        der: &[u8],
        server: &ServerName<'_>,
        now: UnixTime,
    ) -> Result<(), Error> {
        let certificate = parse(der)?;
        let mut roots = self.own_roots.iter();
        let root = roots.find(|&root| *root == certificate || self.has_issued(root, &certificate));
        require_current(root.ok_or(CertificateError::UnknownIssuer)?, now)?;
        require_current(&certificate, now)?;
        let known =
            [BasicConstraints::OID, KeyUsage::OID, ExtendedKeyUsage::OID, SubjectAltName::OID];
        let mut extensions = certificate.tbs_certificate.extensions.iter().flatten();
        if extensions.any(|extension| extension.critical && !known.contains(&extension.extn_id)) {
            return Err(CertificateError::UnhandledCriticalExtension.into());
        }
        let purposes = extension::<ExtendedKeyUsage>(&certificate)?;
        if purposes.is_some_and(|purposes| !purposes.0.contains(&SERVER_AUTHENTICATION)) {
            return Err(CertificateError::InvalidPurpose.into());
        }
        if is_for(&certificate, server)? {
            Ok(())
        } else {
            Err(CertificateError::NotValidForName.into())
        }
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        server: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Some(web) = &self.web else {
            return self
                .verify_by_own_roots(certificate, server, now)
                .map(|()| ServerCertVerified::assertion());
        };
        web.verify_server_cert(certificate, intermediates, server, ocsp, now).or_else(
            |by_the_web| match self.verify_by_own_roots(certificate, server, now) {
                Ok(()) => Ok(ServerCertVerified::assertion()),
                Err(Error::InvalidCertificate(CertificateError::UnknownIssuer)) => Err(by_the_web),
                Err(error) => Err(error),
            },
        )
    }

    /// The usual check reads the key through a parser that refuses version 1.
    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let certificate = parse(certificate)?;
        let schemes = self.algorithms.mapping.iter().filter(|(scheme, _)| *scheme == signed.scheme);
        let mut algorithms = schemes.flat_map(|(_, algorithms)| *algorithms);
        algorithms
            .any(|algorithm| has_signed(&certificate, *algorithm, message, signed.signature()))
            .then(HandshakeSignatureValid::assertion)
            .ok_or(CertificateError::BadSignature.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let key = parse(certificate)?.tbs_certificate.subject_public_key_info.to_der();
        let key = key.or(Err(CertificateError::BadEncoding))?.into();
        rustls::crypto::verify_tls13_signature_with_raw_key(message, &key, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

/// What to do about a failed handshake, from the words of its error.
pub(super) fn remedy(cause: &str) -> &'static str {
    let has = |words: &[&str]| words.iter().any(|word| cause.contains(word));
    if has(&["NotValidForName", "not valid for name"]) {
        "the certificate is for another host name; put that name in the address, with hostaddr=IP if it does not resolve"
    } else if has(&["Expired", "expired", "NotValidYet", "not valid yet"]) {
        "the certificate or its authority is out of date; renew it, or correct this machine's clock"
    } else if has(&["UnsupportedCertVersion"]) {
        "the certificate is X.509 version 1; add the authority that signed it directly, even an intermediate one, to sslrootcert"
    } else if has(&["CaUsedAsEndEntity"]) {
        "the certificate is self-signed; give sslrootcert a copy of that very certificate"
    } else if has(&["UnknownIssuer", "BadSignature"]) {
        "no trusted authority signed the certificate; give sslrootcert the one that did"
    } else if has(&["does not support TLS"]) {
        "set ssl = on there; sslmode=disable would send live seeds in the clear"
    } else {
        "give the server a certificate for server use, with an RSA, P-256, P-384 or Ed25519 key"
    }
}
