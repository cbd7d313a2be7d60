//! The figure in docs/motion.md: two panels of bars, grouped by loss.

use std::fmt::Write;

pub struct Bar {
    pub loss: f64,
    pub series: String,
    /// One for each panel.
    pub values: [f64; 2],
}

const PANELS: [(&str, usize); 2] =
    [("Age of what is drawn, 99th percentile (ms)", 0), ("Jump between frames, 99th percentile", 2)];
const COLOURS: [&str; 4] = ["#f2b880", "#d9730d", "#9ec5e8", "#1f6fb2"];

pub fn svg(bars: &[Bar]) -> String {
    let mut out = String::from(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 840 330" font-family="sans-serif" font-size="12">"#,
    );
    let mut add = |element: String| _ = write!(out, "\n{element}");
    add(r#"<rect width="840" height="330" fill="white"/>"#.into());
    for (panel, (title, decimals)) in PANELS.into_iter().enumerate() {
        let (left, longest) = (panel * 420, bars.iter().map(|bar| bar.values[panel]).fold(0.0, f64::max));
        add(format!(r#"<text x="{}" y="20" font-weight="bold">{title}</text>"#, left + 10));
        for (index, bar) in bars.iter().enumerate() {
            let (x, y, value) = (left + 75, 34 + index * 18 + index / COLOURS.len() * 16, bar.values[panel]);
            let (width, colour) = ((value / longest * 290.0) as usize, COLOURS[index % COLOURS.len()]);
            add(format!(r#"<rect x="{x}" y="{y}" width="{width}" height="15" fill="{colour}"/>"#));
            add(format!(r#"<text x="{}" y="{}">{value:.decimals$}</text>"#, x + width + 4, y + 12));
            if index % COLOURS.len() == 0 {
                add(format!(r#"<text x="{}" y="{}">{}% loss</text>"#, left + 10, y + 40, bar.loss * 100.0));
            }
        }
    }
    for (index, (bar, colour)) in bars.iter().zip(COLOURS).enumerate() {
        add(format!(r#"<rect x="{}" y="302" width="14" height="14" fill="{colour}"/>"#, 10 + index * 170));
        add(format!(r#"<text x="{}" y="314">{}</text>"#, 30 + index * 170, bar.series));
    }
    add(r#"<text x="690" y="314" font-style="italic">simulated, 100 ms RTT</text>"#.into());
    out + "\n</svg>\n"
}
