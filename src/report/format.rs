//! Numbers, styles and shell words, written the same way everywhere.

use std::borrow::Cow;
use std::fmt::Display;

use anstyle::{AnsiColor, Style};

use crate::input::text::thousands;
pub(crate) use crate::math::estimate::percent;

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(crate) const CAUTION: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();

pub(crate) fn styled(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

pub(crate) fn warning(text: impl Display) -> String {
    format!("{} {text}", styled(CAUTION, "warning:"))
}

/// A return with the half-width of its interval, to as many places as that needs.
pub(crate) fn percent_within(fraction: f64, margin: f64) -> String {
    let places = if margin > 0.0 && margin < 0.0005 { 3 } else { 2 };
    format!("{:.places$}% ±{:.places$}", 100.0 * fraction, 100.0 * margin)
}

/// A chance or a frequency as people quote odds, such as `1 in 4.52` or `1 in 1,200,000`.
pub(crate) fn one_in(frequency: f64) -> String {
    match 1.0 / frequency {
        _ if frequency <= 0.0 => "never".into(),
        1.0 => "every round".into(),
        ..1.0 => format!("{frequency:.2} a round"),
        rounds @ ..100.0 => format!("1 in {rounds:.2}"),
        rounds @ ..1e10 => format!("1 in {}", thousands(rounds.round() as u64)),
        rounds => format!("1 in {rounds:.2e}"),
    }
}

/// Text as one word of this platform's shell: cmd.exe on Windows, and a POSIX shell elsewhere.
pub(crate) fn shell_word(text: &str) -> Cow<'_, str> {
    if cfg!(windows) {
        cmd_word(text).into()
    } else {
        shlex::try_quote(text).unwrap_or(Cow::Borrowed("''"))
    }
}

/// cmd.exe keeps single quotes, and expands `%NAME%` even between double ones.
fn cmd_word(text: &str) -> String {
    if !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:\\".contains(c))
    {
        return text.into();
    }
    let word = argument_word(text);
    if !text.contains(['"', '%']) {
        return word;
    }
    // cmd.exe would end the quotation at `\"`, so carets hide every quote from it, and all else that
    // it acts on.
    let mut escaped = String::new();
    for c in word.chars() {
        if "\"%^&|<>()".contains(c) {
            escaped.push('^');
        }
        escaped.push(c);
    }
    escaped
}

/// Text as one argument of a Windows program. Programs differ on `""` within quotes, but not on `\"`.
fn argument_word(text: &str) -> String {
    let (mut word, mut backslashes) = (String::from('"'), 0);
    for c in text.chars() {
        match c {
            // Backslashes before a quote are read in pairs.
            '"' => word += &("\\".repeat(backslashes + 1) + "\""),
            // It goes outside the quotation, so that the quote after it spoils any variable's name.
            '%' => {
                word.insert(word.len() - backslashes, '"');
                word += "%\"";
            }
            _ => word.push(c),
        }
        backslashes = if c == '\\' { backslashes + 1 } else { 0 };
    }
    word.extend(std::iter::repeat_n('\\', backslashes));
    word + "\""
}

/// A path as one shell word that no command takes for a flag.
pub(crate) fn shell_path(path: &str) -> String {
    let dotted = if path.starts_with('-') { "./" } else { "" };
    shell_word(&format!("{dotted}{path}")).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_quoted_as_cmd_exe_needs() {
        for (text, word) in [
            (r"C:\logs\a-1.gfr", r"C:\logs\a-1.gfr"),
            ("it's a & b", r#""it's a & b""#),
            (r#"say "hi" & go"#, r#"^"say \^"hi\^" ^& go^""#),
            ("%PATH%", r#"^"^"^%^"PATH^"^%^"^""#),
            (r"a\%", r#"^"a^"\^%^"^""#),
            (r"a b\", r#""a b\\""#),
        ] {
            assert_eq!(cmd_word(text), word);
        }
    }
}
