//! Reads the receipts that a player kept.

use std::cell::Cell;
use std::io::{self, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Deserialize;
use serde_json::Value;

use super::Receipt;
use crate::limits::{MAX_RECEIPT_VALUE_BYTES, MAX_RECEIPTS};
use crate::text::{excerpt, thousands};

/// Why a file of receipts cannot be read.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}; keep what `gemfall play --json` or the API gave for each round, unedited")]
pub struct ReceiptsError(String);

/// Reads JSON values one after another, in UTF-8 or marked UTF-16.
///
/// Each is a receipt, a played round with its `receipt`, a reply with `rounds`, or a list of those.
pub fn read_receipts(file: impl Read) -> Result<Vec<Receipt>, ReceiptsError> {
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
    let allowance = Cell::new(MAX_RECEIPT_VALUE_BYTES);
    let metered = BufReader::new(Metered { text, allowance: &allowance });
    let mut receipts = Vec::new();
    for value in serde_json::Deserializer::from_reader(metered).into_iter() {
        let value =
            value.map_err(|error| ReceiptsError(format!("it is not readable JSON: {error}")))?;
        gather(&value, &mut receipts)?;
        allowance.set(MAX_RECEIPT_VALUE_BYTES);
    }
    if receipts.is_empty() {
        Err(ReceiptsError("it holds no receipt".into()))
    } else {
        Ok(receipts)
    }
}

fn gather(value: &Value, receipts: &mut Vec<Receipt>) -> Result<(), ReceiptsError> {
    if let Some(inner) =
        value.get("receipt").or(value.get("rounds").filter(|rounds| rounds.is_array()))
    {
        return gather(inner, receipts);
    }
    if let Some(list) = value.as_array() {
        return list.iter().try_for_each(|entry| gather(entry, receipts));
    }
    // A round that awaits a move has no receipt yet.
    if value.get("open").is_some() {
        return Ok(());
    }
    if receipts.len() == MAX_RECEIPTS {
        return Err(ReceiptsError(format!(
            "it has over {} receipts (the last of a session covers all before it)",
            thousands(MAX_RECEIPTS as u64)
        )));
    }
    receipts.push(Receipt::deserialize(value).map_err(|error| {
        let cause = excerpt(&error.to_string());
        ReceiptsError(format!("entry {} is not a receipt: {cause}", receipts.len() + 1))
    })?);
    Ok(())
}

/// Fails once its allowance is used, which bounds the memory of one JSON value.
struct Metered<'a, R> {
    text: R,
    allowance: &'a Cell<usize>,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.text.read(buffer)?;
        let left = self.allowance.get().checked_sub(read);
        self.allowance.set(left.ok_or_else(|| io::Error::other("one value is longer than 4 MB"))?);
        Ok(read)
    }
}
