//! Seeded tables that stress what the real benchmark tables do not.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use fastrand::Rng;

#[derive(Clone, Copy)]
pub struct Table {
    pub name: &'static str,
    rows: usize,
    columns: usize,
    /// The cell at a row and column.
    cell: fn(&mut Rng, usize, usize) -> String,
}

pub const ALL: [Table; 9] = [
    Table { name: "wide", rows: 10_000, columns: 2_000, cell: wide },
    Table { name: "quoted-text", rows: 400_000, columns: 5, cell: quoted_text },
    Table { name: "long-floats", rows: 600_000, columns: 11, cell: long_floats },
    Table { name: "ids", rows: 1_000_000, columns: 5, cell: ids },
    Table { name: "scientific", rows: 800_000, columns: 11, cell: scientific },
    Table { name: "events", rows: 1_000_000, columns: 7, cell: events },
    Table { name: "all-quoted", rows: 1_000_000, columns: 12, cell: all_quoted },
    Table { name: "ledger", rows: 1_000_000, columns: 7, cell: ledger },
    Table { name: "orders", rows: 1_000_000, columns: 12, cell: orders },
];

impl Table {
    /// The table's file in `folder`, which is written unless it is there.
    pub fn file_in(&self, folder: &Path) -> Result<PathBuf> {
        let path = folder.join(self.name).with_extension("csv");
        if path.exists() {
            return Ok(path);
        }
        fs::create_dir_all(folder)?;
        let partial = path.with_extension("partial");
        let (mut out, mut rng) = (BufWriter::new(File::create(&partial)?), Rng::with_seed(1));
        writeln!(
            out,
            "{}",
            (0..self.columns).map(|column| format!("c{column}")).collect::<Vec<_>>().join(",")
        )?;
        for row in 0..self.rows {
            let cells: Vec<_> = (0..self.columns).map(|column| (self.cell)(&mut rng, row, column)).collect();
            writeln!(out, "{}", cells.join(","))?;
        }
        out.into_inner()?.sync_all()?;
        fs::rename(partial, &path)?;
        Ok(path)
    }
}

/// Roughly normal, with a standard deviation of 1.
fn bell(rng: &mut Rng) -> f64 {
    2.0 * (rng.f64() + rng.f64() + rng.f64()) - 3.0
}

/// One of `count` made-up words, the first ones far more often.
fn word(rng: &mut Rng, count: u32) -> String {
    const SYLLABLES: [&str; 16] =
        ["ka", "lo", "mi", "re", "tu", "sa", "ne", "vo", "dar", "el", "fin", "go", "hu", "is", "po", "wen"];
    let rank = f64::from(count).powf(rng.f64()) as usize;
    std::iter::successors(Some(rank), |&rest| (rest >= 16).then_some(rest / 16))
        .map(|rest| SYLLABLES[rest % 16])
        .collect()
}

fn wide(rng: &mut Rng, _: usize, column: usize) -> String {
    match column % 100 {
        0 => word(rng, 12),
        _ if column.is_multiple_of(4) => rng.u32(..500).to_string(),
        _ => format!("{:.3}", bell(rng) * (1 + column % 50) as f64),
    }
}

fn quoted_text(rng: &mut Rng, row: usize, column: usize) -> String {
    let length = match column {
        0 => return row.to_string(),
        1 => return rng.u8(1..=5).to_string(),
        2 => return format!("\"{}\"", word(rng, 40)),
        3 => rng.usize(3..9),
        _ => rng.usize(10..80),
    };
    let words = (0..length).map(|_| match (word(rng, 30_000), rng.u8(..100)) {
        (word, 0) => format!("\"\"{word}\"\""),
        (word, 1) => format!("{word}.\n"),
        (word, 2..10) => format!("{word},"),
        (word, _) => word,
    });
    format!("\"{}\"", words.collect::<Vec<_>>().join(" "))
}

fn long_floats(rng: &mut Rng, _: usize, column: usize) -> String {
    if column == 0 { word(rng, 10) } else { (bell(rng) * 3f64.powi(column as i32 - 1)).to_string() }
}

fn ids(rng: &mut Rng, row: usize, column: usize) -> String {
    match column {
        0 => format!(
            "{:08x}-{:04x}-4{:03x}-{:04x}-{:012x}",
            rng.u32(..),
            rng.u16(..),
            rng.u16(..4096),
            rng.u16(..),
            rng.u64(..1 << 48)
        ),
        1 => format!("ord-{:07}", row * 7 % 1_000_003),
        2 => format!("user{}", rng.u32(..50_000)),
        3 => word(rng, 200),
        _ => format!("{:.2}", rng.f64() * 500.0),
    }
}

/// As C's `%.6e` writes numbers.
fn scientific(rng: &mut Rng, _: usize, column: usize) -> String {
    if column == 0 {
        return word(rng, 10);
    }
    let text = format!("{:.6e}", bell(rng) * 10f64.powi(column as i32 - 5));
    let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
    format!("{mantissa}e{:+03}", exponent.parse().unwrap_or(0))
}

fn events(rng: &mut Rng, row: usize, column: usize) -> String {
    let (month, day) = (1 + row / 84_000, 1 + row / 3_000 % 28);
    match column {
        0 => format!(
            "2024-{month:02}-{day:02} {:02}:{:02}:{:02}.{:03}",
            row / 125 % 24,
            rng.u8(..60),
            rng.u8(..60),
            rng.u16(..1000)
        ),
        1 => format!("{}-{:02}-{:02}", rng.u16(1950..2006), rng.u8(1..=12), rng.u8(1..=28)),
        2 => rng.bool().to_string(),
        3 => word(rng, 3_000),
        4 => format!("{:.6}", 48.0 + bell(rng)),
        5 => format!("{:.6}", -123.0 + bell(rng)),
        _ if row < 500_000 || rng.bool() => String::new(),
        _ => rng.u32(..100_000).to_string(),
    }
}

fn all_quoted(rng: &mut Rng, _: usize, column: usize) -> String {
    match column % 3 {
        0 => format!("\"{}\"", word(rng, 20 * (1 + column as u32).pow(2))),
        1 => format!("\"{}\"", rng.u32(..10_000)),
        _ => format!("\"{:.2}\"", rng.f64() * 900.0),
    }
}

/// As an American spreadsheet exports it.
fn ledger(rng: &mut Rng, _: usize, column: usize) -> String {
    match column {
        0 => format!("{}/{}/2024 {}:{:02} PM", rng.u8(1..=12), rng.u8(1..=28), rng.u8(1..=12), rng.u8(..60)),
        1 => format!("Branch office of {} street", word(rng, 900)),
        2 => format!("Счёт {}", word(rng, 40)),
        3 => format!("{:05}", rng.u32(..9_000)),
        4 => format!("{:+.1}%", 9.0 * bell(rng)),
        _ => match (rng.u32(..100), rng.u32(..1_000), rng.u32(..100)) {
            (0..50, dollars, cents) => format!("${dollars}.{cents:02}"),
            (thousands, dollars, cents) => format!("\"${thousands},{dollars:03}.{cents:02}\""),
        },
    }
}

/// A shop's export, with a column of each common kind.
fn orders(rng: &mut Rng, row: usize, column: usize) -> String {
    match column {
        0 => (700_000 + 3 * row).to_string(),
        1 => format!(
            "2025-{:02}-{:02}T{:02}:{:02}:00Z",
            1 + row / 84_000,
            1 + row / 3_000 % 28,
            rng.u8(..24),
            rng.u8(..60)
        ),
        2 => format!("{:.2}", (3.0 + bell(rng)).exp()),
        3 => format!("SKU-{}", word(rng, 8_000).to_uppercase()),
        4 => format!("{} {}", word(rng, 30), word(rng, 20)),
        5 => ["card", "cash", "voucher", ""][rng.usize(..4)].into(),
        6 => ["yes", "no"][rng.usize(..2)].into(),
        7 => rng.u8(1..12).to_string(),
        8 if rng.u8(..10) < 7 => "NA".into(),
        8 => format!("{:.1}", 5.0 * f64::from(rng.u8(1..10))),
        9 => (bell(rng) as f32).to_string(),
        10 => format!("{:.5}", 40.0 + bell(rng)),
        _ => format!("{}-{:02}-{:02}", rng.u16(2015..2025), rng.u8(1..=12), rng.u8(1..=28)),
    }
}
