//! Arguments that several commands share, and how people may write their values.

use clap::Args;

use super::failure::{Failure, Outcome};
use crate::authoring::decimal::Decimal;
use crate::game::fair::{ClientSeed, Nonce, ServerSeed};
use crate::game::round::Policy;
use crate::game::rules::{Level, Rules};
use crate::input::text::as_pasted;
use crate::math::run::Seeds;

/// Reads `1000000`, `1_000_000`, `1,000,000`, `1e6` and `1M`.
pub(super) fn whole_number(text: &str) -> Result<u64, String> {
    let text = as_pasted(text);
    let groups: Vec<_> = text.split(',').collect();
    let is_digits = |group: &str, least| {
        (least..=3).contains(&group.len()) && group.bytes().all(|b| b.is_ascii_digit())
    };
    let has_thousands =
        is_digits(groups[0], 1) && groups[1..].iter().all(|group| is_digits(group, 3));
    let text = &*if has_thousands { groups.concat() } else { text.clone() };
    // In much of Europe, 1.000 is a thousand.
    if let Some((whole, "000")) = text.split_once('.').filter(|(whole, _)| is_digits(whole, 1)) {
        return Err(format!("this could mean {whole} or {whole}000; write one of those"));
    }
    let suffixes = [("k", "e3"), ("K", "e3"), ("M", "e6"), ("G", "e9"), ("B", "e9"), ("T", "e12")];
    let plain = suffixes
        .iter()
        .find_map(|(suffix, power)| Some(format!("{}{power}", text.strip_suffix(suffix)?)));
    let whole = plain.as_deref().unwrap_or(text).parse::<Decimal>().ok().and_then(|n| n.whole());
    let whole = whole.ok_or("write a whole number such as 1000000, 1_000_000, 1e6 or 1M")?;
    u64::try_from(whole).map_err(|_| "the number is too large".into())
}

/// Reads money. With a decimal point it would be unclear whether units or minor units are meant.
pub(super) fn minor_units(text: &str) -> Result<u64, String> {
    let text = as_pasted(text);
    if text.contains('.')
        && text.ends_with(|c: char| c.is_ascii_digit())
        && !text.contains(['e', 'E'])
    {
        return Err(
            "money is in minor units, such as cents, with no decimal point: for 10.00 write 1000"
                .into(),
        );
    }
    whole_number(&text)
}

pub(super) fn count(text: &str) -> Result<u64, String> {
    whole_number(text)
        .and_then(|count| if count == 0 { Err("ask for at least 1".into()) } else { Ok(count) })
}

pub(super) fn nonce(text: &str) -> Result<Nonce, String> {
    Nonce::new(whole_number(text)?).map_err(|error| error.to_string())
}

/// A level as typed: its number or its name.
#[derive(Debug, Clone)]
pub(super) struct LevelChoice(String);

impl From<String> for LevelChoice {
    fn from(typed: String) -> Self {
        Self(typed)
    }
}

impl LevelChoice {
    pub fn of<'a>(&self, rules: &'a Rules) -> Outcome<&'a Level> {
        rules
            .level_named(&self.0)
            .map_err(|error| Failure::usage(format!("{}: {error}", rules.name())))
    }

    /// The number of the level that was chosen, if one was.
    pub fn number(choice: Option<&Self>, rules: &Rules) -> Outcome<Option<u8>> {
        choice.map(|choice| Ok(choice.of(rules)?.number())).transpose()
    }
}

/// Reads `96%` or `0.96`.
pub(super) fn rate(text: &str) -> Result<f64, String> {
    let fraction = text.trim().parse().ok().filter(|fraction| (1e-6..=2.0).contains(fraction));
    fraction.map_or_else(|| points(text), Ok)
}

/// Reads `0.05%`. The sign is required, since a bare 0.05 could mean either that or 5%.
pub(super) fn points(text: &str) -> Result<f64, String> {
    let number = text.trim().strip_suffix('%').and_then(|number| number.trim().parse::<f64>().ok());
    let number = number.filter(|number| (1e-4..=1e6).contains(number));
    Ok(number.ok_or("write a percentage above 0 with its sign, such as 96% or 0.05%")? / 100.0)
}

// Seeds that default to fixed ones, so that a run can be repeated. As a doc comment, this would replace
// the first line of a command's help.
#[derive(Args)]
pub(super) struct SeedArguments {
    /// The server seed [default: 64 zeros]
    #[arg(long, value_name = "HEX")]
    server_seed: Option<ServerSeed>,
    /// The client seed [default: gemfall]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    client_seed: Option<ClientSeed>,
    #[command(flatten)]
    player: PolicyArgument,
}

#[derive(Args)]
pub(super) struct PolicyArgument {
    /// How a level with moves is played: first, random, greedy or lookahead
    #[arg(long, default_value_t = Policy::STRONGEST)]
    pub policy: Policy,
}

impl SeedArguments {
    pub fn seeds(&self) -> Seeds {
        let Seeds { server, client, .. } = Seeds::default();
        Seeds {
            server: self.server_seed.clone().unwrap_or(server),
            client: self.client_seed.clone().unwrap_or(client),
            policy: self.player.policy,
        }
    }
}

#[derive(Args)]
pub(super) struct Threads {
    /// How many threads to use; results do not depend on it [default: one for each core]
    #[arg(long, value_name = "T", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

impl Threads {
    /// Starts the process's one thread pool, and gives its size.
    pub fn start(&self) -> Outcome<usize> {
        rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads.unwrap_or(0).into())
            .build_global()?;
        Ok(rayon::current_num_threads())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_exact_in_every_spelling() {
        for text in ["2500000", "2_500_000", "2.5e6", "2.5M", " 2500k "] {
            assert_eq!(count(text), Ok(2_500_000), "{text}");
        }
        assert_eq!(count("9007199254740993"), Ok(9_007_199_254_740_993));
        for text in ["0", "-5", "1.5", "1.000", "1,00", "1m", "M", "1e20", ""] {
            assert!(count(text).is_err(), "{text}");
        }
    }

    #[test]
    fn money_with_a_decimal_point_is_refused() {
        assert_eq!([minor_units("1,000"), minor_units("2.5k")], [Ok(1000), Ok(2500)]);
        assert!(minor_units("10.00").unwrap_err().contains("minor units"));
    }

    /// The page is held to the same table.
    #[test]
    fn pasted_values_are_read_as_the_table_says() {
        for line in include_str!("../../tests/web/pasted.jsonl").lines() {
            let case: serde_json::Value = serde_json::from_str(line).unwrap();
            let text = case["text"].as_str().unwrap();
            let read = match case["kind"].as_str() {
                Some("hex") => serde_json::json!(text.parse::<crate::Commitment>().ok()),
                _ => serde_json::json!(nonce(text).ok()),
            };
            assert_eq!(read, case["value"], "{line}");
        }
    }
}
