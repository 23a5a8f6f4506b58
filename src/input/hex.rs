//! Bytes that people handle as hex: hashes, commitments, seeds, keys and signatures.

use std::fmt;

use zeroize::Zeroizing;

use crate::input::text::{QUOTES, as_pasted, excerpt};

/// Why a text is not the hex that was wanted. It never repeats the text, which may be a secret.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{cause}; copy all {digits} hex digits (0-9, a-f) and nothing else")]
pub struct HexError {
    cause: String,
    digits: usize,
}

/// Reads hex as people paste it: the one value in a text, in either case, and wrapped over lines or not.
pub(crate) fn parse_hex<const BYTES: usize>(text: &str) -> Result<[u8; BYTES], HexError> {
    let mut bytes = [0; BYTES];
    if hex::decode_to_slice(text, &mut bytes).is_ok() {
        return Ok(bytes);
    }
    let fault = |cause| HexError { cause, digits: 2 * BYTES };
    let text = Zeroizing::new(as_pasted(text));
    let mut values =
        text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| is_a_value(word));
    if let (Some(only), None) = (values.next(), values.next())
        && hex::decode_to_slice(without_0x(only).unwrap_or(only), &mut bytes).is_ok()
    {
        return Ok(bytes);
    }
    let digits = pasted_digits(&text).map_err(fault)?;
    hex::decode_to_slice(&*digits, &mut bytes)
        .map_err(|_| fault(format!("it has {} digits", digits.len())))?;
    Ok(bytes)
}

fn is_a_value(word: &str) -> bool {
    word.split(|c: char| !c.is_ascii_hexdigit()).any(|run| run.len() >= 16)
}

fn without_0x(word: &str) -> Option<&str> {
    word.strip_prefix("0x").or(word.strip_prefix("0X"))
}

/// The words of hex digits at the end of a text, joined. Whatever comes before them is a label.
fn pasted_digits(text: &str) -> Result<Zeroizing<String>, String> {
    let (label, value) = text.rsplit_once([':', '=']).unwrap_or(("", text));
    let is_separator = |c: char| c.is_whitespace() || matches!(c, ',' | '>') || QUOTES.contains(&c);
    let mut words: Vec<_> = value.split(is_separator).filter(|word| !word.is_empty()).collect();
    let mut digits = Zeroizing::new(String::new());
    while let Some(&word) = words.last() {
        let unprefixed = without_0x(word);
        match unprefixed.unwrap_or(word).chars().find(|c| !c.is_ascii_hexdigit()) {
            Some(stray) if digits.is_empty() => {
                return Err(format!("`{}` is not a hex digit", excerpt(&stray.to_string())));
            }
            Some(_) => break,
            None => digits.insert_str(0, unprefixed.unwrap_or(word)),
        }
        words.pop();
        if unprefixed.is_some() {
            break;
        }
    }
    if words.into_iter().chain([label]).any(is_a_value) {
        return Err(
            "it holds more than one value, or a character in the value is not a hex digit".into()
        );
    }
    Ok(digits)
}

/// As `hex::encode`, which is slower because it adds one character at a time.
pub(crate) fn to_hex(bytes: &[u8]) -> String {
    let mut digits = vec![0; 2 * bytes.len()];
    hex::encode_to_slice(bytes, &mut digits).expect("each byte has two digits");
    String::from_utf8(digits).expect("hex digits are ASCII")
}

/// For up to 64 bytes. Every receipt has three hashes, and the `hex` crate writes them more slowly.
pub(crate) fn write_hex(bytes: &[u8], f: &mut fmt::Formatter<'_>) -> fmt::Result {
    static PAIRS: [[u8; 2]; 256] = {
        let (digits, mut pairs, mut byte) = (b"0123456789abcdef", [[0; 2]; 256], 0);
        while byte < 256 {
            pairs[byte] = [digits[byte / 16], digits[byte % 16]];
            byte += 1;
        }
        pairs
    };
    let mut pairs = [[0; 2]; 64];
    for (pair, &byte) in pairs.iter_mut().zip(bytes) {
        *pair = PAIRS[usize::from(byte)];
    }
    f.pad(str::from_utf8(pairs[..bytes.len()].as_flattened()).map_err(|_| fmt::Error)?)
}

/// Declares a public value of 32 bytes, or as many as given, that prints, parses and serialises as lower-case hex.
macro_rules! hex_value {
    ($(#[$doc:meta])* $name:ident) => {
        hex_value! { $(#[$doc])* $name, 32 }
    };
    ($(#[$doc:meta])* $name:ident, $bytes:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub(crate) [u8; $bytes]);

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                $crate::input::hex::write_hex(&self.0, f)
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{}({self})", stringify!($name))
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::input::hex::HexError;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                $crate::input::hex::parse_hex(text).map(Self)
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}
pub(crate) use hex_value;
