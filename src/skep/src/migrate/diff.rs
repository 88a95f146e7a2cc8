//! `skep diff`: the same queries on Skep and on another server.

use std::cmp::Ordering;
use std::io::{Write, stdout};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::bail;
use hiveql::ast::Statement;
use hs2::client::{Client, ColumnKind, TextRow};
use itertools::{EitherOrBoth, Itertools};

use super::attempt;
use crate::cli::DiffArguments;
use crate::connect::{Connection, other_server};
use crate::sql::{first_word, read_script};

const SHOWN_ROWS: usize = 10;
/// Sums of floating-point numbers depend on the order of their terms.
const RELATIVE_TOLERANCE: f64 = 1e-9;

pub async fn diff(arguments: DiffArguments) -> anyhow::Result<ExitCode> {
    let (script, file) = (read_script(&arguments.file)?, arguments.file.display());
    let pieces = hiveql::split_statements(&script);
    if let Some(piece) = pieces.iter().find(|piece| !is_read_only(piece.text)) {
        bail!("{file}:{}: only queries, SHOW, DESCRIBE, SET and USE may be compared; nothing was run", piece.line);
    }
    let mut other = other_server(&arguments.against).await?;
    let mut skep = Connection::open(&arguments.target).await?;
    for statement in arguments.preamble.statements() {
        skep.client.rows(&statement).await?;
        other.rows(&statement).await?;
    }
    let mut differing = 0;
    for piece in pieces {
        let report = match (
            attempt(answer(&mut skep.client, piece.text).await)?,
            attempt(answer(&mut other, piece.text).await)?,
        ) {
            (Ok(ours), Ok(_)) if ours.floating.is_empty() => continue,
            (Ok(ours), Ok(theirs)) => compare(ours, theirs),
            (ours, theirs) => {
                let failures = [("Skep", ours.err()), ("the other server", theirs.err())];
                Err(failures
                    .into_iter()
                    .filter_map(|(side, error)| Some(format!("fails on {side}: {}", error?)))
                    .join("\n  "))
            }
        };
        differing += usize::from(report.is_err());
        writeln!(stdout(), "{file}:{}: {}", piece.line, report.unwrap_or_else(|difference| difference))?;
    }
    skep.close().await;
    other.close().await?;
    Ok(u8::from(differing > 0).into())
}

/// `WITH` and `FROM` can begin an INSERT too, so those must parse; a variable could hide anything, so they have none.
fn is_read_only(sql: &str) -> bool {
    matches!(first_word(sql).0.as_str(), "select" | "show" | "describe" | "desc" | "set" | "use")
        || matches!(hiveql::parse(sql), Ok(Statement::Query(_)))
}

struct Answer {
    /// For each column, whether it holds floating-point numbers.
    floating: Vec<bool>,
    rows: Vec<TextRow>,
    seconds: f64,
}

async fn answer(client: &mut Client, sql: &str) -> anyhow::Result<Answer> {
    let started = Instant::now();
    let (columns, rows) = client.query(sql).await?;
    let floating = columns.iter().map(|column| column.kind == ColumnKind::Floating).collect();
    Ok(Answer { floating, rows, seconds: started.elapsed().as_secs_f64() })
}

/// The order of the rows is not compared, since ties make it ambiguous.
fn compare(mut ours: Answer, mut theirs: Answer) -> Result<String, String> {
    let times = format!("Skep {:.3} s, the other {:.3} s", ours.seconds, theirs.seconds);
    if ours.floating.len() != theirs.floating.len() {
        return Err(format!(
            "DIFFERENT: {} columns in Skep, {} in the other",
            ours.floating.len(),
            theirs.floating.len()
        ));
    }
    let floating = &ours.floating;
    ours.rows.sort_by(|a, b| order(a, b, floating, 0.0));
    theirs.rows.sort_by(|a, b| order(a, b, floating, 0.0));
    let paired = ours.rows.iter().merge_join_by(&theirs.rows, |a, b| order(a, b, floating, RELATIVE_TOLERANCE));
    let unmatched = paired.filter_map(|pair| match pair {
        EitherOrBoth::Left(row) => Some(("only in Skep: ", row)),
        EitherOrBoth::Right(row) => Some(("only in other:", row)),
        EitherOrBoth::Both(..) => None,
    });
    let unmatched = unmatched.collect_vec();
    if unmatched.is_empty() {
        return Ok(format!("same {} row(s); {times}", ours.rows.len()));
    }
    let text = |row: &TextRow| row.iter().map(|cell| driver::one_line(cell.as_deref().unwrap_or("NULL"))).join(" | ");
    let shown = unmatched.iter().take(SHOWN_ROWS).map(|(side, row)| format!("\n  {side} {}", text(row))).join("");
    let counts = format!(
        "{} row(s) in Skep, {} in the other, {} unmatched",
        ours.rows.len(),
        theirs.rows.len(),
        unmatched.len()
    );
    Err(format!("DIFFERENT: {counts}; {times}{shown}"))
}

/// By the exact columns first, so that rounding moves a row as little as possible.
fn order(a: &TextRow, b: &TextRow, floating: &[bool], tolerance: f64) -> Ordering {
    let cells =
        |wanted: bool| a.iter().zip(b).zip(floating).filter(move |(_, it)| **it == wanted).map(|(cells, _)| cells);
    let number = |cell: &Option<String>| cell.as_ref()?.parse::<f64>().ok();
    let approximate = cells(true).map(|(a, b)| match number(a).zip(number(b)) {
        Some((a, b)) if (a - b).abs() <= tolerance * a.abs().min(b.abs()) && (a - b).is_finite() => Ordering::Equal,
        Some((a, b)) => a.total_cmp(&b),
        None => a.cmp(b),
    });
    cells(false).map(|(a, b)| a.cmp(b)).chain(approximate).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}
