//! Percentile curves as SVG, with both axes logarithmic.

use crate::timings::Timings;

/// A title, and the timings of each engine.
pub type Panel = (&'static str, Vec<(&'static str, Timings)>);

const WIDTH: f64 = 250.0;
const HEIGHT: f64 = 240.0;
const MARGIN: f64 = 56.0;
const COLOURS: [&str; 2] = ["#0072B2", "#D55E00"];
/// The horizontal axis counts nines, from p0 to p99.9.
const PERCENTILES: [&str; 4] = ["p0", "p90", "p99", "p99.9"];
/// The vertical axis has one of these for each power of ten.
const DURATIONS: [&str; 8] = ["0.1 µs", "1 µs", "10 µs", "100 µs", "1 ms", "10 ms", "100 ms", "1 s"];

pub fn percentiles(panels: &[Panel]) -> String {
    let (width, height) = (panels.len() as f64 * (WIDTH + MARGIN) + MARGIN, HEIGHT + 1.5 * MARGIN);
    let mut lines = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12">"#
        ),
        r#"<rect width="100%" height="100%" fill="white"/>"#.into(),
    ];
    for (index, panel) in panels.iter().enumerate() {
        lines.push(format!(r#"<g transform="translate({} {MARGIN})">"#, MARGIN + index as f64 * (WIDTH + MARGIN)));
        lines.extend(axes().chain(curves(panel)));
        lines.push("</g>".into());
    }
    lines.join("\n") + "\n</svg>\n"
}

fn x_of(nines: f64) -> f64 {
    nines / (PERCENTILES.len() - 1) as f64 * WIDTH
}

fn y_of(microseconds: f64) -> f64 {
    HEIGHT * (1.0 - (microseconds.log10() + 1.0) / (DURATIONS.len() - 1) as f64).clamp(0.0, 1.0)
}

fn axes() -> impl Iterator<Item = String> {
    let columns = PERCENTILES.iter().zip(0..).map(|(label, nines)| {
        let (x, y) = (x_of(nines.into()), HEIGHT + 16.0);
        format!(r##"<path d="M{x:.1} 0V{HEIGHT}" stroke="#ddd"/><text x="{x:.1}" y="{y}" text-anchor="middle">{label}</text>"##)
    });
    let rows = DURATIONS.iter().zip(-1..).map(|(label, power)| {
        let y = y_of(10_f64.powi(power));
        format!(r##"<path d="M0 {y:.1}H{WIDTH}" stroke="#ddd"/><text x="-6" y="{y:.1}" dy="4" text-anchor="end">{label}</text>"##)
    });
    columns.chain(rows)
}

fn curves((title, engines): &Panel) -> impl Iterator<Item = String> {
    let curves = engines.iter().zip(COLOURS).zip(0..).map(|(((name, timings), colour), index)| {
        let quantile = timings.quantiles();
        let point = |nines: f64| format!("{:.1},{:.1}", x_of(nines), y_of(quantile(1.0 - 0.1_f64.powf(nines))));
        let points: Vec<String> = (1..=60).map(|step| point(f64::from(step) / 20.0)).collect();
        let line =
            format!(r#"<polyline points="{}" fill="none" stroke="{colour}" stroke-width="2"/>"#, points.join(" "));
        format!(r#"{line}<text x="{}" y="-10" fill="{colour}">{name}</text>"#, 90 * index)
    });
    curves.chain([format!(r#"<text y="-30" font-size="14" font-weight="bold">{title}</text>"#)])
}
