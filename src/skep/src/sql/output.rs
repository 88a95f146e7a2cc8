//! The forms in which rows are printed.

use std::io::{self, Write};

use comfy_table::{CellAlignment, Table, presets};
use hs2::client::{ColumnKind, ResultColumn, TextRow};
use itertools::Itertools;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// As Hive prints: tabs between values, NULL for NULL, and nothing escaped
    Tsv,
    /// With a header; NULL is an empty field
    Csv,
    /// An object on each line
    Json,
    /// With borders
    Table,
}

pub struct Printer {
    pub format: Format,
    pub columns: Vec<ResultColumn>,
    /// For tab-separated output; CSV and tables always have one.
    pub header: bool,
}

impl Printer {
    /// The first batch of a result is printed even if it is empty.
    pub fn print(&self, rows: &[TextRow], is_first: bool) -> io::Result<()> {
        let names = || self.columns.iter().map(|column| column.name.as_str());
        let mut out = Vec::new();
        match self.format {
            Format::Tsv => {
                if is_first && self.header {
                    writeln!(out, "{}", names().format("\t"))?;
                }
                rows.iter().try_for_each(|row| writeln!(out, "{}", cells(row, "NULL").format("\t")))?;
            }
            Format::Csv => {
                let mut writer = csv::Writer::from_writer(&mut out);
                if is_first {
                    writer.write_record(names())?;
                }
                rows.iter().try_for_each(|row| writer.write_record(cells(row, "")))?;
                writer.flush()?;
            }
            Format::Json => rows.iter().try_for_each(|row| self.write_json(&mut out, row))?,
            Format::Table => {
                let mut table = table(names(), rows.iter().map(|row| cells(row, "NULL")));
                for (shown, column) in table.column_iter_mut().zip(&self.columns) {
                    if let ColumnKind::Exact | ColumnKind::Floating = column.kind {
                        shown.set_cell_alignment(CellAlignment::Right);
                    }
                }
                writeln!(out, "{table}")?;
            }
        }
        io::stdout().write_all(&out)
    }

    /// Numbers keep their digits, which a trip through `f64` would not.
    fn write_json(&self, out: &mut Vec<u8>, row: &TextRow) -> io::Result<()> {
        for (position, (column, cell)) in self.columns.iter().zip(row).enumerate() {
            out.push(if position == 0 { b'{' } else { b',' });
            serde_json::to_writer(&mut *out, &column.name)?;
            out.push(b':');
            match cell.as_deref() {
                Some(text) if column.kind != ColumnKind::Text && !matches!(text, "NaN" | "Infinity" | "-Infinity") => {
                    out.extend(text.as_bytes());
                }
                other => serde_json::to_writer(&mut *out, &other)?,
            }
        }
        out.write_all(b"}\n")
    }
}

fn cells<'a>(row: &'a TextRow, null: &'a str) -> impl Iterator<Item = &'a str> {
    row.iter().map(move |cell| cell.as_deref().unwrap_or(null))
}

/// A table for a terminal, which the text in it cannot steer.
pub fn table<'a>(
    header: impl IntoIterator<Item = &'a str>,
    rows: impl Iterator<Item = impl IntoIterator<Item = impl AsRef<str>>>,
) -> Table {
    let mut table = Table::new();
    table.load_preset(presets::UTF8_FULL_CONDENSED).set_header(header.into_iter().map(driver::one_line));
    table.set_style(comfy_table::TableComponent::VerticalLines, '│');
    table.add_rows(rows.map(|row| row.into_iter().map(|cell| driver::one_line(cell.as_ref()))));
    table
}
