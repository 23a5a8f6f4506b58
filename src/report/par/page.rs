//! Writes a worksheet from the top down. Names are written as text, never as formulas.

use std::ops::{Add, Div, Mul, Sub};

use rust_xlsxwriter::utility::row_col_to_cell;
use rust_xlsxwriter::{Format, FormatAlign, FormatBorder, Formula, Worksheet, XlsxError};

pub(super) const WHOLE: &str = "#,##0";
pub(super) const DECIMAL: &str = "#,##0.00";
pub(super) const FACTOR: &str = "#,##0.0000";
pub(super) const PERCENT: &str = "0.0000%";
pub(super) const SCIENTIFIC: &str = "0.000E+00";
pub(super) const ONE_IN: &str = "[<1000000000]#,##0.0;0.000E+00";

pub(super) type Written<T = ()> = Result<T, XlsxError>;

/// A formula with its value, which is stored too for programs that do not calculate.
#[derive(Clone)]
pub(super) struct Term {
    text: String,
    pub value: f64,
}

pub(super) enum Entry {
    Text(String),
    /// Text among numbers.
    Word(String),
    Number(f64, &'static str),
    Formula(Term, &'static str),
    Blank,
}

pub(super) fn text(text: impl ToString) -> Entry {
    Entry::Text(text.to_string())
}

pub(super) fn word(word: &str) -> Entry {
    Entry::Word(word.into())
}

pub(super) fn number(number: impl Into<Option<f64>>, format: &'static str) -> Entry {
    let finite = number.into().filter(|number| number.is_finite());
    finite.map_or(Entry::Blank, |number| Entry::Number(number, format))
}

/// A formula that would divide by 0 is left out.
pub(super) fn formula(term: Term, format: &'static str) -> Entry {
    if term.value.is_finite() { Entry::Formula(term, format) } else { Entry::Blank }
}

impl Term {
    pub fn constant(value: f64) -> Self {
        Self { text: value.to_string(), value }
    }

    /// The sum of cells that lie one below another.
    pub fn sum(cells: &[Self]) -> Self {
        let (Some(first), Some(last)) = (cells.first(), cells.last()) else {
            return Self::constant(0.0);
        };
        let value = cells.iter().map(|cell| cell.value).sum();
        Self { text: format!("SUM({}:{})", first.text, last.text), value }
    }

    pub fn sqrt(&self) -> Self {
        Self { text: format!("SQRT({})", self.text), value: self.value.sqrt() }
    }

    /// This cell of `page`, as another page refers to it.
    pub fn on(&self, page: &Page) -> Self {
        Self { text: format!("'{}'!{}", page.sheet.name(), self.text), value: self.value }
    }

    /// Brackets a sum, so that it can be an operand.
    fn operand(&self) -> String {
        match self.text.contains(['+', '-']) {
            true => format!("({})", self.text),
            false => self.text.clone(),
        }
    }
}

/// The right operand of a division must be a cell, a constant or a function.
macro_rules! operators {
    ($($name:ident $method:ident $sign:tt $left:expr),*) => {$(
        impl $name<&Term> for &Term {
            type Output = Term;

            fn $method(self, other: &Term) -> Term {
                let left: fn(&Term) -> String = $left;
                let text = format!("{}{}{}", left(self), stringify!($sign), other.operand());
                Term { text, value: self.value $sign other.value }
            }
        }

        impl $name<&Term> for Term {
            type Output = Term;

            fn $method(self, other: &Term) -> Term {
                &self $sign other
            }
        }
    )*};
}

operators!(
    Add add + |left| left.text.clone(),
    Sub sub - |left| left.text.clone(),
    Mul mul * Term::operand,
    Div div / Term::operand
);

pub(super) struct Page {
    pub sheet: Worksheet,
    row: u32,
}

impl Page {
    pub fn new(name: &str) -> Written<Self> {
        let mut sheet = Worksheet::new();
        sheet.set_name(name)?.set_landscape().set_print_fit_to_pages(1, 0).set_footer("&L&A&R&P");
        sheet.set_column_range_width(1, 40, 16)?.set_column_width(0, 40)?;
        Ok(Self { sheet, row: 0 })
    }

    /// The cell in this column of the row that is `below` the next one, which will hold `value`.
    pub fn cell(&self, below: usize, column: u16, value: f64) -> Term {
        Term { text: row_col_to_cell(self.row + below as u32, column), value }
    }

    pub fn row(&mut self, entries: impl IntoIterator<Item = Entry>) -> Written {
        let (sheet, row) = (&mut self.sheet, self.row);
        let shown = |format| Format::new().set_num_format(format);
        for (entry, column) in entries.into_iter().zip(0..) {
            match entry {
                Entry::Text(text) => sheet.write_string(row, column, text)?,
                Entry::Word(word) => sheet.write_string_with_format(
                    row,
                    column,
                    word,
                    &Format::new().set_align(FormatAlign::Right),
                )?,
                Entry::Number(number, format) => {
                    sheet.write_number_with_format(row, column, number, &shown(format))?
                }
                Entry::Formula(Term { text, value }, format) => {
                    let formula = Formula::new(text).set_result(value.to_string());
                    sheet.write_formula_with_format(row, column, formula, &shown(format))?
                }
                Entry::Blank => continue,
            };
        }
        self.row += 1;
        Ok(())
    }

    /// A row with a label and one figure, whose cell it gives.
    pub fn figure(&mut self, label: &str, column: u16, entry: Entry) -> Written<Term> {
        let value = match &entry {
            Entry::Number(value, _) | Entry::Formula(Term { value, .. }, _) => *value,
            Entry::Text(_) | Entry::Word(_) | Entry::Blank => f64::NAN,
        };
        let (cell, gap) = (self.cell(0, column, value), (1..column).map(|_| Entry::Blank));
        self.row([text(label)].into_iter().chain(gap).chain([entry])).map(|()| cell)
    }

    /// A label, and text that wraps across the columns beside it.
    pub fn paragraph(&mut self, label: &str, words: &str) -> Written {
        const CHARACTERS_A_LINE: usize = 125;
        let format = Format::new().set_text_wrap().set_align(FormatAlign::Top);
        self.sheet.write_string_with_format(self.row, 0, label, &format)?;
        self.sheet.merge_range(self.row, 1, self.row, 8, words, &format)?;
        let lines =
            words.len().div_ceil(CHARACTERS_A_LINE).max(label.len().div_ceil(40)).clamp(1, 27);
        self.sheet.set_row_height(self.row, 15 * lines as u32)?;
        self.row += 1;
        Ok(())
    }

    pub fn header(&mut self, titles: impl IntoIterator<Item = impl ToString>) -> Written {
        self.row += u32::from(self.row > 0);
        // Programs do not agree on fitting a row to its wrapped text.
        self.sheet.set_row_height(self.row, 32)?;
        let format = Format::new()
            .set_bold()
            .set_text_wrap()
            .set_background_color(0xE3_EE_F6)
            .set_border_bottom(FormatBorder::Thin);
        for (title, column) in titles.into_iter().zip(0..) {
            let align = if column == 0 { FormatAlign::Left } else { FormatAlign::Right };
            let format = format.clone().set_align(align);
            self.sheet.write_string_with_format(self.row, column, title.to_string(), &format)?;
        }
        self.row += 1;
        Ok(())
    }
}
