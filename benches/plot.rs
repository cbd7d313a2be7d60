//! The figures in the docs: two panels of bars, in groups that each have a bar for every series.

use std::fmt::Write;

pub struct Plot<'a> {
    /// Each panel's title, and the decimals of its values.
    pub panels: [(&'a str, usize); 2],
    /// Each one's name and colour.
    pub series: &'a [(&'a str, &'a str)],
    pub note: &'a str,
}

/// A group's name, and for each series its value in each panel.
pub type Group = (String, Vec<[f64; 2]>);

impl Plot<'_> {
    pub fn svg(&self, groups: &[Group]) -> String {
        let pitch = self.series.len() * 18 + 16;
        let (legend, mut out) = (38 + groups.len() * pitch, String::new());
        let mut add = |element: String| _ = writeln!(out, "{element}");
        let (height, style) = (legend + 28, r#"font-family="sans-serif" font-size="12""#);
        add(format!(r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 840 {height}" {style}>"#));
        add(format!(r#"<rect width="840" height="{height}" fill="white"/>"#));
        for (panel, (title, decimals)) in self.panels.into_iter().enumerate() {
            let values = groups.iter().flat_map(|(_, bars)| bars).map(|bar| bar[panel]);
            let (left, longest) = (panel * 420 + 10, values.fold(0.0, f64::max));
            add(format!(r#"<text x="{left}" y="20" font-weight="bold">{title}</text>"#));
            for (index, (name, bars)) in groups.iter().enumerate() {
                let (x, top) = (left + 80, 34 + index * pitch);
                add(format!(r#"<text x="{left}" y="{}">{name}</text>"#, top + pitch / 2 - 4));
                for (row, (bar, (_, colour))) in bars.iter().zip(self.series).enumerate() {
                    let (y, value) = (top + row * 18, bar[panel]);
                    let width = (value / longest * 275.0) as usize;
                    add(format!(r#"<rect x="{x}" y="{y}" width="{width}" height="15" fill="{colour}"/>"#));
                    add(format!(r#"<text x="{}" y="{}">{value:.decimals$}</text>"#, x + width + 4, y + 12));
                }
            }
        }
        for (index, (name, colour)) in self.series.iter().enumerate() {
            add(format!(r#"<rect x="{}" y="{legend}" width="14" height="14" fill="{colour}"/>"#, 10 + index * 170));
            add(format!(r#"<text x="{}" y="{}">{name}</text>"#, 30 + index * 170, legend + 12));
        }
        add(format!(r#"<text x="830" y="{}" text-anchor="end" font-style="italic">{}</text>"#, legend + 12, self.note));
        out + "</svg>\n"
    }
}
