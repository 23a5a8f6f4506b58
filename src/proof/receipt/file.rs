//! Reads the JSON that a player kept (rules 6.4 and 6.7).

use std::cell::Cell;
use std::fmt;
use std::io::{self, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Deserialize;
use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess,
    Unexpected, Visitor,
};
use serde_json::value::RawValue;
use serde_json::{Map, Number, Value};

use super::records::{Copies, KeptSeal, ShownBonus, ShownRound};
use super::{Close, MovesReceipt, Records, Seal};
use crate::input::limits::{MAX_RECEIPT_GAP_BYTES, MAX_RECEIPTS};
use crate::input::text::{excerpt, thousands};

const COPIES_FORMAT: u64 = 1;

/// Why a file of receipts cannot be read.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}; keep what `gemfall play --json` or the API gave for each round, unedited")]
pub struct ReceiptsError(String);

/// Reads JSON values one after another, in UTF-8 or marked UTF-16.
///
/// Each is a receipt, a played round with its `receipt`, a reply with `rounds` or `open`, a session
/// with its `seal`, the copies that the page saves, or a list of those.
pub fn read_records(file: impl Read) -> Result<Records, ReceiptsError> {
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
    let allowance = Cell::new(MAX_RECEIPT_GAP_BYTES);
    let metered = BufReader::new(Metered { text, allowance: &allowance, lexer: Lexer::Outside });
    let (mut json, mut records) =
        (serde_json::Deserializer::from_reader(metered), Records::default());
    while let Err(more) = json.end() {
        let gather = Gather { records: &mut records, allowance: &allowance, takes_a_count: false };
        let gathered = if more.is_io() { Err(more) } else { gather.deserialize(&mut json) };
        gathered.map_err(|error| {
            let fault = if error.is_data() {
                "it is not a list of receipts"
            } else {
                "it is not readable JSON"
            };
            ReceiptsError(format!("{fault}: {}", excerpt(&error.to_string())))
        })?;
    }
    if records.commitments().next().is_none() && records.copies.is_empty() {
        Err(ReceiptsError("it holds no receipt".into()))
    } else {
        Ok(records)
    }
}

/// Picks records out of a value as it streams by. As a tree, 4 MB of JSON can take 400 MB.
struct Gather<'a> {
    records: &'a mut Records,
    allowance: &'a Cell<usize>,
    /// A session's `rounds` is a count, where a reply's is a list.
    takes_a_count: bool,
}

#[derive(PartialEq)]
enum Found {
    Records,
    Count,
}

#[derive(Deserialize)]
struct Open {
    receipt: Option<MovesReceipt>,
}

/// What one JSON object holds besides the records nested in it.
#[derive(Default)]
struct Object {
    /// The small fields of every kind of record.
    fields: Map<String, Value>,
    seal: Option<Seal>,
    close: Option<Close>,
    has_receipt: bool,
    /// Whether it is a reply, with rounds or an open round.
    is_reply: bool,
}

impl Object {
    fn read<T: DeserializeOwned>(&self) -> Result<T, serde_json::Error> {
        T::deserialize(&self.fields)
    }
}

impl Gather<'_> {
    fn inner(&mut self, takes_a_count: bool) -> Gather<'_> {
        Gather { records: self.records, allowance: self.allowance, takes_a_count }
    }

    /// Counts a record against the limit. Finding one shows that the file is not endless junk.
    fn make_room<E: Error>(&self) -> Result<(), E> {
        let Records { receipts, moves, seals, copies, shown: _ } = &*self.records;
        if receipts.len() + moves.len() + seals.len() + copies.len() >= MAX_RECEIPTS {
            let most = thousands(MAX_RECEIPTS as u64);
            return Err(E::custom(format!(
                "there are over {most}, and a session's last covers all before it"
            )));
        }
        self.allowance.set(MAX_RECEIPT_GAP_BYTES);
        Ok(())
    }

    fn keep(&mut self, object: Object) -> Result<(), serde_json::Error> {
        if object.has_receipt {
            let figures = object.read()?;
            let last = self.records.receipts.last().map(|receipt| &receipt.statement);
            let shown = last.map(|last| ShownRound {
                commitment: last.commitment,
                nonce: last.nonce,
                figures,
            });
            self.records.shown.extend(shown);
        } else if let Some(Seal { serial, signature, .. }) = object.seal {
            self.make_room()?;
            let commitment =
                object.fields.get("commitment").ok_or(Error::missing_field("commitment"))?;
            let commitment = Deserialize::deserialize(commitment)?;
            self.records.seals.push(KeptSeal {
                commitment,
                rules_hash: object
                    .fields
                    .get("rules_hash")
                    .and_then(|hash| hash.as_str()?.parse().ok()),
                serial,
                signature,
                close: object.close,
            });
        } else if object.fields.contains_key("rules_hash") {
            self.make_room()?;
            let copies: Copies = object.read()?;
            if let Some((serial, signature)) = copies.serial.zip(copies.seal_signature) {
                let commitment = copies.commitment;
                self.records.seals.push(KeptSeal {
                    commitment,
                    rules_hash: Some(copies.rules_hash),
                    serial,
                    signature,
                    close: None,
                });
            }
            self.records.copies.push(copies);
        } else if !object.is_reply {
            self.make_room()?;
            self.records.receipts.push(object.read()?);
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Gather<'_> {
    type Value = Found;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Found, D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Gather<'_> {
    type Value = Found;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a round or a list")
    }

    fn visit_u64<E: Error>(self, count: u64) -> Result<Found, E> {
        if self.takes_a_count {
            Ok(Found::Count)
        } else {
            Err(E::invalid_type(Unexpected::Unsigned(count), &self))
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Found, A::Error> {
        while list.next_element_seed(self.inner(false))?.is_some() {}
        Ok(Found::Records)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Found, A::Error> {
        let mut object = Object::default();
        while let Some(key) = map.next_key::<String>()? {
            match &*key {
                "receipt" => {
                    let before = self.records.receipts.len();
                    map.next_value_seed(self.inner(false))?;
                    object.has_receipt = self.records.receipts.len() == before + 1;
                    object.is_reply = true;
                }
                "rounds" | "receipts" => {
                    object.is_reply |= map.next_value_seed(self.inner(true))? == Found::Records;
                }
                "open" => {
                    if let Some(Open { receipt: Some(moves) }) = map.next_value()? {
                        self.make_room()?;
                        self.records.moves.push(moves);
                    }
                    object.is_reply = true;
                }
                "seal" => object.seal = map.next_value()?,
                "close" => object.close = map.next_value()?,
                "gemfall_copies" if map.next_value::<u64>()? > COPIES_FORMAT => {
                    return Err(Error::custom("a later gemfall saved it, so upgrade to read it"));
                }
                "gemfall_copies" => {}
                "nonce" | "level" | "stake" | "cost" | "pay" | "win" | "bonus_win" | "progress"
                | "serial" => {
                    drop(object.fields.insert(key, map.next_value::<Option<Number>>()?.into()))
                }
                "commitment" | "result" | "previous" | "signature" | "rules_hash"
                | "client_seed" | "server_seed" | "public_key" | "seal_signature" => {
                    object.fields.insert(key, map.next_value::<Option<String>>()?.into());
                }
                // This is a checkpoint's text, or a session's proof. The allowance bounds its size.
                "checkpoint" => {
                    let text = map.next_value::<Option<Box<RawValue>>>()?.map(|json| {
                        serde_json::from_str::<String>(json.get())
                            .unwrap_or_else(|_| json.to_string())
                    });
                    object.fields.insert(key, text.into());
                }
                "blind" => {
                    drop(object.fields.insert(key, map.next_value::<Option<bool>>()?.into()))
                }
                "bonus" => {
                    object
                        .fields
                        .insert(key, serde_json::json!(map.next_value::<Option<ShownBonus>>()?));
                }
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        let number = self.records.receipts.len() + usize::from(!object.has_receipt);
        self.keep(object).map_err(|error| Error::custom(format!("entry {number}: {error}")))?;
        Ok(Found::Records)
    }
}

/// Fails once its allowance is used, so that an endless file is refused. It also blanks the byte order
/// marks that files bring along when they are joined.
struct Metered<'a, R> {
    text: R,
    allowance: &'a Cell<usize>,
    lexer: Lexer,
}

/// Where the text so far ends, relative to JSON's strings.
#[derive(Clone, Copy)]
enum Lexer {
    Outside,
    InString,
    AfterBackslash,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.text.read(buffer)?;
        let left = self.allowance.get().checked_sub(read);
        self.allowance.set(left.ok_or_else(|| io::Error::other("4 MB of it hold no receipt"))?);
        for byte in &mut buffer[..read] {
            match (self.lexer, *byte) {
                (Lexer::Outside, b'"') | (Lexer::AfterBackslash, _) => self.lexer = Lexer::InString,
                (Lexer::InString, b'"') => self.lexer = Lexer::Outside,
                (Lexer::InString, b'\\') => self.lexer = Lexer::AfterBackslash,
                (Lexer::Outside, 0xef | 0xbb | 0xbf) => *byte = b' ',
                (Lexer::Outside | Lexer::InString, _) => {}
            }
        }
        Ok(read)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEPT: &str = include_str!("../../../replays/valid/carried-with-receipts.receipts.jsonl");

    fn receipts_in(file: &[u8]) -> Result<Vec<crate::Receipt>, ReceiptsError> {
        Ok(read_records(file)?.receipts)
    }

    #[test]
    fn a_list_of_any_length_reads_as_its_lines_do() {
        let lines = receipts_in(KEPT.as_bytes()).unwrap();
        let times = 2 * MAX_RECEIPT_GAP_BYTES / KEPT.len();
        let list = format!("{{\"rounds\": [{}]}}\n", KEPT.repeat(times).trim().replace('\n', ","));
        let listed = receipts_in(list.as_bytes()).unwrap();
        assert!(listed.len() == times * lines.len() && listed.ends_with(&lines));
    }

    #[test]
    fn joined_files_may_each_have_a_byte_order_mark() {
        let joined = format!("\u{feff}{KEPT}").repeat(2);
        let utf16: Vec<_> = joined.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let once = receipts_in(KEPT.as_bytes()).unwrap();
        for bytes in [joined.into_bytes(), utf16] {
            assert_eq!(receipts_in(&bytes[..]).unwrap(), [&once[..], &once].concat());
        }
    }

    #[test]
    fn nothing_after_the_receipts_is_passed_over() {
        for rest in ["x", "{", "{}", "7", "{\"rounds\": 7}"] {
            assert!(receipts_in(format!("{KEPT}{rest}").as_bytes()).is_err(), "{rest}");
        }
    }
}
