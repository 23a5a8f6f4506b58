//! Group sizes as pay tables head them: `8`, `8-9`, `12+`.

/// The sizes that one entry of a pay table covers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct SizeBand {
    pub least: usize,
    pub end: BandEnd,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum BandEnd {
    /// A bare size lasts until the next band, or for good.
    Unstated,
    At(usize),
    /// As in `12+`.
    Open,
}

impl SizeBand {
    pub fn parse(text: &str) -> Option<Self> {
        let number = |digits: &str| {
            let digits = digits.trim();
            digits.bytes().all(|byte| byte.is_ascii_digit()).then(|| digits.parse().ok())?
        };
        let text = text.trim();
        if let Some(least) = text.strip_suffix('+').or(text.strip_prefix('≥')) {
            return Some(Self { least: number(least)?, end: BandEnd::Open });
        }
        let Some((least, most)) = text.split_once(['-', '–', '—', '~', '～']) else {
            return Some(Self { least: number(text)?, end: BandEnd::Unstated });
        };
        let (least, most) = (number(least)?, number(most)?);
        (least <= most).then_some(Self { least, end: BandEnd::At(most) })
    }

    /// Checks that bands in rising order neither overlap nor leave a gap. It fails with a cause and a remedy.
    pub fn check_sequence(bands: &[Self]) -> Result<(), (String, String)> {
        for pair in bands.windows(2) {
            let (band, next) = (pair[0], pair[1].least);
            let overlap = || (format!("size {next} has two entries"), "give each size one".into());
            match band.end {
                _ if band.least == next => return Err(overlap()),
                BandEnd::Open => return Err(overlap()),
                BandEnd::At(most) if most >= next => return Err(overlap()),
                BandEnd::At(most) if most + 1 < next => {
                    let remedy = "close the gap, or give those sizes an entry of 0";
                    return Err((format!("size {} has no entry", most + 1), remedy.into()));
                }
                BandEnd::At(_) | BandEnd::Unstated => {}
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(keys: &[&str]) -> Result<(), String> {
        let bands: Vec<_> = keys.iter().map(|key| SizeBand::parse(key).unwrap()).collect();
        SizeBand::check_sequence(&bands).map_err(|(cause, _)| cause)
    }

    #[test]
    fn bands_must_meet_exactly() {
        assert_eq!(check(&["5", "8 – 9", "10-11", "12+"]), Ok(()));
        assert_eq!(check(&["8-9", "11+"]), Err("size 10 has no entry".into()));
        for keys in [["8-10", "10+"], ["8+", "10"], ["10", "010"]] {
            assert_eq!(check(&keys), Err("size 10 has two entries".into()));
        }
    }

    #[test]
    fn other_text_is_no_band() {
        for text in ["", "+", "9-8", "eight", "-8", "8.5", "+8"] {
            assert_eq!(SizeBand::parse(text), None, "{text}");
        }
    }
}
