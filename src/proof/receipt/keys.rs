//! Ed25519 keys and signatures.

use std::{fmt, io};

use ed25519_dalek::{Signer, SigningKey, VerifyingKey};
use zeroize::Zeroizing;

use crate::input::hex::hex_value;

hex_value! {
    /// The operator's Ed25519 public key.
    PublicKey
}

hex_value! {
    /// An Ed25519 signature.
    Signature, 64
}

/// The operator's secret signing key.
#[derive(Clone)]
pub(crate) struct OperatorKey(SigningKey);

impl OperatorKey {
    /// Takes a new key from the operating system.
    pub fn generate() -> io::Result<Self> {
        let mut secret = Zeroizing::new([0; 32]);
        getrandom::fill(&mut *secret).map_err(io::Error::other)?;
        Ok(Self::from_secret(&secret))
    }

    pub(crate) fn from_secret(secret: &[u8; 32]) -> Self {
        Self(SigningKey::from_bytes(secret))
    }

    pub(crate) fn secret(&self) -> &[u8; 32] {
        self.0.as_bytes()
    }

    /// The half to publish.
    pub fn public_key(&self) -> PublicKey {
        PublicKey(self.0.verifying_key().to_bytes())
    }

    pub(crate) fn sign(&self, message: &str) -> Signature {
        Signature(self.0.sign(message.as_bytes()).to_bytes())
    }
}

impl fmt::Debug for OperatorKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "OperatorKey(public {})", self.public_key())
    }
}

impl PublicKey {
    /// Strict verification refuses keys of small order, under which anyone could sign anything.
    pub(crate) fn signed(self, message: &str, signature: &Signature) -> bool {
        let signature = ed25519_dalek::Signature::from_bytes(&signature.0);
        VerifyingKey::from_bytes(&self.0)
            .is_ok_and(|key| key.verify_strict(message.as_bytes(), &signature).is_ok())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signature_binds_its_key_and_message() {
        let [key, other] = [1, 2].map(|byte| OperatorKey::from_secret(&[byte; 32]));
        let signature = key.sign("this");
        assert!(key.public_key().signed("this", &signature));
        assert!(!key.public_key().signed("that", &signature));
        assert!(!other.public_key().signed("this", &signature));
    }

    #[test]
    fn the_identity_key_signs_nothing() {
        let mut identity = [0; 32];
        identity[0] = 1;
        let mut signature = [0; 64];
        signature[0] = 1;
        assert!(!PublicKey(identity).signed("anything", &Signature(signature)));
    }
}
