//! Bytes that people handle as hex: hashes, commitments, seeds, keys and signatures.

use crate::input::text::excerpt;

/// Why a text is not the hex that was wanted. It never repeats the text, which may be a secret.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{cause}; copy all {digits} hex digits (0-9, a-f) and nothing else")]
pub struct HexError {
    cause: String,
    digits: usize,
}

/// Reads hex in either case, with spaces around it or `0x` before it.
pub(crate) fn parse_hex<const BYTES: usize>(text: &str) -> Result<[u8; BYTES], HexError> {
    let fault = |cause| HexError { cause, digits: 2 * BYTES };
    let text = text.trim();
    let digits = text.strip_prefix("0x").or(text.strip_prefix("0X")).unwrap_or(text);
    if let Some(stray) = digits.chars().find(|c| !c.is_ascii_hexdigit()) {
        return Err(fault(format!("`{}` is not a hex digit", excerpt(&stray.to_string()))));
    }
    let mut bytes = [0; BYTES];
    hex::decode_to_slice(digits, &mut bytes)
        .map_err(|_| fault(format!("it has {} digits", digits.len())))?;
    Ok(bytes)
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
                let mut digits = [0; 2 * $bytes];
                hex::encode_to_slice(self.0, &mut digits).map_err(|_| std::fmt::Error)?;
                f.pad(str::from_utf8(&digits).map_err(|_| std::fmt::Error)?)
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
