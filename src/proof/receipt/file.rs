//! Reads the receipts that a player kept.

use std::cell::Cell;
use std::fmt;
use std::io::{self, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Number, Value};

use super::Receipt;
use crate::input::limits::{MAX_RECEIPT_GAP_BYTES, MAX_RECEIPTS};
use crate::input::text::{excerpt, thousands};

/// Why a file of receipts cannot be read.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}; keep what `gemfall play --json` or the API gave for each round, unedited")]
pub struct ReceiptsError(String);

/// Reads JSON values one after another, in UTF-8 or marked UTF-16.
///
/// Each is a receipt, a played round with its `receipt`, a reply with `rounds`, or a list of those.
pub fn read_receipts(file: impl Read) -> Result<Vec<Receipt>, ReceiptsError> {
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
    let allowance = Cell::new(MAX_RECEIPT_GAP_BYTES);
    let metered = BufReader::new(Metered { text, allowance: &allowance });
    let (mut json, mut receipts) = (serde_json::Deserializer::from_reader(metered), Vec::new());
    while let Err(more) = json.end() {
        let gather = Gather { receipts: &mut receipts, allowance: &allowance };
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
    if receipts.is_empty() {
        Err(ReceiptsError("it holds no receipt".into()))
    } else {
        Ok(receipts)
    }
}

/// Picks receipts out of a value as it streams by. As a tree, 4 MB of JSON can take 400 MB.
struct Gather<'a> {
    receipts: &'a mut Vec<Receipt>,
    allowance: &'a Cell<usize>,
}

impl Gather<'_> {
    fn inner(&mut self) -> Gather<'_> {
        Gather { receipts: self.receipts, allowance: self.allowance }
    }
}

impl<'de> DeserializeSeed<'de> for Gather<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Gather<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a round or a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<(), A::Error> {
        while list.next_element_seed(self.inner())?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut object: A) -> Result<(), A::Error> {
        let (mut fields, mut is_receipt) = (Map::new(), true);
        while let Some(key) = object.next_key::<String>()? {
            // A round that awaits a move has no receipt yet.
            is_receipt &= !["receipt", "rounds", "open"].contains(&&*key);
            match &*key {
                "receipt" | "rounds" => object.next_value_seed(self.inner())?,
                "nonce" | "level" | "stake" | "win" | "bonus_win" => {
                    fields.insert(key, object.next_value::<Number>()?.into());
                }
                "commitment" | "result" | "previous" | "signature" => {
                    fields.insert(key, object.next_value::<String>()?.into());
                }
                _ => drop(object.next_value::<IgnoredAny>()?),
            }
        }
        if !is_receipt {
            return Ok(());
        }
        if self.receipts.len() == MAX_RECEIPTS {
            let most = thousands(MAX_RECEIPTS as u64);
            return Err(Error::custom(format!(
                "there are over {most}, and a session's last covers all before it"
            )));
        }
        let number = self.receipts.len() + 1;
        let receipt = Receipt::deserialize(Value::Object(fields));
        self.receipts
            .push(receipt.map_err(|error| Error::custom(format!("entry {number}: {error}")))?);
        self.allowance.set(MAX_RECEIPT_GAP_BYTES);
        Ok(())
    }
}

/// Fails once its allowance is used, so that an endless file is refused.
struct Metered<'a, R> {
    text: R,
    allowance: &'a Cell<usize>,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.text.read(buffer)?;
        let left = self.allowance.get().checked_sub(read);
        self.allowance.set(left.ok_or_else(|| io::Error::other("4 MB of it hold no receipt"))?);
        Ok(read)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEPT: &str = include_str!("../../../replays/valid/carried-with-receipts.receipts.jsonl");

    #[test]
    fn a_list_of_any_length_reads_as_its_lines_do() {
        let lines = read_receipts(KEPT.as_bytes()).unwrap();
        let times = 2 * MAX_RECEIPT_GAP_BYTES / KEPT.len();
        let list = format!("{{\"rounds\": [{}]}}\n", KEPT.repeat(times).trim().replace('\n', ","));
        let listed = read_receipts(list.as_bytes()).unwrap();
        assert!(listed.len() == times * lines.len() && listed.ends_with(&lines));
    }

    #[test]
    fn nothing_after_the_receipts_is_passed_over() {
        for rest in ["x", "{", "{}", "7", "{\"rounds\": 7}"] {
            assert!(read_receipts(format!("{KEPT}{rest}").as_bytes()).is_err(), "{rest}");
        }
    }
}
