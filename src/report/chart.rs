//! Line charts with bands, as SVG. Logarithmic axes are drawn as linear axes of logarithms.

use plotters::coord::combinators::WithKeyPoints;
use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint};
use plotters::prelude::*;

use crate::input::text::thousands;

/// Okabe and Ito's colours, which colour-blind readers can tell apart, and then four darker ones.
const COLOURS: [RGBColor; 12] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
    RGBColor(140, 140, 140),
    RGBColor(51, 34, 136),
    RGBColor(136, 34, 85),
    RGBColor(153, 153, 51),
    RGBColor(102, 51, 0),
];

#[derive(Clone, Copy)]
pub(crate) struct Axis<'a> {
    pub title: &'a str,
    pub is_logarithmic: bool,
    pub label: &'a dyn Fn(f64) -> String,
}

#[derive(Default)]
pub(crate) struct Series {
    /// Shown in a legend if it is not empty.
    pub name: String,
    pub points: Vec<(f64, f64)>,
    /// Shaded ranges: at each x, the low and the high y.
    pub bands: Vec<Vec<(f64, [f64; 2])>>,
}

pub(crate) struct Chart<'a> {
    pub x: Axis<'a>,
    pub y: Axis<'a>,
    pub series: Vec<Series>,
}

/// A number in few characters, such as `0.25`, `1,500` or `20M`.
pub(crate) fn brief(number: f64) -> String {
    let rounded = |number: f64| format!("{number:.3e}").parse::<f64>().unwrap_or(number);
    match [(1e12, "T"), (1e9, "G"), (1e6, "M")]
        .into_iter()
        .find(|&(unit, _)| rounded(number) >= unit)
    {
        Some((unit, suffix)) => format!("{}{suffix}", rounded(number / unit)),
        None if number >= 999.5 => thousands(number.round() as u64),
        None => rounded(if number.abs() < 1e-12 { 0.0 } else { number }).to_string(),
    }
}

impl<'a> Axis<'a> {
    pub fn linear(title: &'a str, label: &'a dyn Fn(f64) -> String) -> Self {
        Self { title, is_logarithmic: false, label }
    }

    pub fn logarithmic(title: &'a str, label: &'a dyn Fn(f64) -> String) -> Self {
        Self { title, is_logarithmic: true, label }
    }

    fn place(&self, value: f64) -> f64 {
        if self.is_logarithmic { value.log10() } else { value }
    }

    fn text(&self, place: f64) -> String {
        (self.label)(if self.is_logarithmic { 10_f64.powf(place) } else { place })
    }

    fn scale(&self, values: impl Iterator<Item = f64>) -> Scale {
        let places = values.map(|value| self.place(value)).filter(|place| place.is_finite());
        let (low, high) = places
            .fold(None, |span, at| {
                Some(span.map_or((at, at), |(low, high): (f64, f64)| (low.min(at), high.max(at))))
            })
            .unwrap_or((0.0, 1.0));
        let pad = if high > low { (high - low) * 0.03 } else { 0.5 };
        let plain: plotters::coord::types::RangedCoordf64 = (low - pad..high + pad).into();
        let powers: Vec<_> =
            ((low - pad).ceil() as i32..=(high + pad).floor() as i32).map(f64::from).collect();
        let ticks = match powers.len() {
            count @ 2.. if self.is_logarithmic => {
                powers.into_iter().step_by(count.div_ceil(8)).collect()
            }
            _ => plain.key_points(8_usize),
        };
        Scale(plain.with_key_points(ticks))
    }
}

/// plotters has no default formatter for an axis with chosen ticks, and asks for one all the same.
struct Scale(WithKeyPoints<plotters::coord::types::RangedCoordf64>);

impl Ranged for Scale {
    type FormatOption = DefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, limit: (i32, i32)) -> i32 {
        self.0.map(value, limit)
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        self.0.key_points(hint)
    }

    fn range(&self) -> std::ops::Range<f64> {
        self.0.range()
    }
}

impl Chart<'_> {
    /// An `<svg>` element. plotters escapes its text.
    pub fn to_svg(&self) -> String {
        let mut svg = String::new();
        self.draw(&mut svg).expect("drawing into a string cannot fail");
        svg
    }

    fn draw(&self, svg: &mut String) -> Result<(), Box<dyn std::error::Error>> {
        const PLOT_WIDTH: u32 = 520;
        let names: Vec<_> =
            self.series.iter().map(|series| &series.name).filter(|name| !name.is_empty()).collect();
        let legend_width =
            names.iter().map(|name| 40 + 7 * name.len().min(40) as u32).max().unwrap_or(0);
        let whole =
            SVGBackend::with_string(svg, (PLOT_WIDTH + legend_width, 300)).into_drawing_area();
        whole.fill(&WHITE)?;
        let (plot, legend) = whole.split_horizontally(PLOT_WIDTH);

        let corners = self.series.iter().flat_map(|series| {
            let edges = series.bands.iter().flatten().flat_map(|&(x, ys)| ys.map(|y| (x, y)));
            series.points.iter().copied().chain(edges)
        });
        let (x, y) =
            (self.x.scale(corners.clone().map(|(x, _)| x)), self.y.scale(corners.map(|(_, y)| y)));
        let mut builder = ChartBuilder::on(&plot);
        let mut chart = builder
            .margin(8)
            .margin_right(24)
            .x_label_area_size(44)
            .y_label_area_size(106)
            .build_cartesian_2d(x, y)?;
        let font = ("sans-serif", 15).into_font().color(&RGBColor(50, 50, 50));
        (chart.configure_mesh().x_desc(self.x.title).y_desc(self.y.title))
            .x_label_formatter(&|&place| self.x.text(place))
            .y_label_formatter(&|&place| self.y.text(place))
            .label_style(font.clone())
            .axis_style(RGBColor(150, 150, 150))
            .bold_line_style(RGBColor(228, 228, 228))
            .light_line_style(TRANSPARENT)
            .draw()?;

        let placed = |(x, y)| {
            Some((self.x.place(x), self.y.place(y))).filter(|(x, y)| x.is_finite() && y.is_finite())
        };
        for (index, series) in self.series.iter().enumerate() {
            let colour = COLOURS[index % COLOURS.len()];
            for band in &series.bands {
                let outline = band
                    .iter()
                    .map(|&(x, [low, _])| (x, low))
                    .chain(band.iter().rev().map(|&(x, [_, high])| (x, high)));
                chart.draw_series([Polygon::new(
                    outline.filter_map(placed).collect::<Vec<_>>(),
                    colour.mix(0.17),
                )])?;
            }
            let points: Vec<_> = series.points.iter().copied().filter_map(placed).collect();
            if points.len() <= 25 {
                chart.draw_series(
                    points.iter().map(|&point| Circle::new(point, 3, colour.filled())),
                )?;
            }
            chart.draw_series(LineSeries::new(points, colour.stroke_width(2)))?;
            if !series.name.is_empty() && index < 16 {
                let top = 12 + 17 * index as i32;
                legend.draw(&Rectangle::new([(0, top + 3), (14, top + 7)], colour.filled()))?;
                legend.draw_text(&series.name, &font, (20, top))?;
            }
        }
        Ok(whole.present()?)
    }
}
