//! Folders of text, and the text columns of tables.

use std::fs;
use std::path::{Path, PathBuf};

use pourback::text::bert::Recipe;
use pourback::text::{Encoder, LoadOptions};
use pourback::{
    Backend, Encoding, Folder, PourOptions, PumpOptions, Result, Serial, TextFolder, TokenizeOptions,
};

use crate::{Poured, contents, fixture, listed, named};

fn example(name: &str) -> PathBuf {
    fixture("../../../examples").join(name)
}

fn encoder() -> Encoder {
    Encoder::open(example("vocab.txt"), LoadOptions { lowercase: Some(true), ..LoadOptions::default() })
        .unwrap()
}

const LAYOUTS: [&str; 3] = ["ragged", "windows", "bert"];

fn pour(
    layout: &str,
    input: &Path,
    output: &Path,
    options: &TokenizeOptions,
    backend: &dyn Backend,
) -> Result<()> {
    let options = TokenizeOptions { offsets: true, ..options.clone() };
    match layout {
        "ragged" => pourback::tokenize(input, output, &encoder(), &options, backend),
        "windows" => pourback::tokenize(
            input,
            output,
            &encoder(),
            &TokenizeOptions { max_len: Some(9), stride: 2, ..options },
            backend,
        ),
        _ => pourback::bert(
            input,
            output,
            &encoder(),
            Recipe { max_len: 16, dupe_factor: 2, ..Recipe::default() },
            &options.text,
            backend,
        ),
    }
    .map(drop)
}

/// A scratch folder in which `out` holds the text.
fn poured(layout: &str, text: &[u8], options: &TokenizeOptions, backend: &dyn Backend) -> tempfile::TempDir {
    let scratch = tempfile::tempdir().unwrap();
    fs::write(scratch.path().join("in.txt"), text).unwrap();
    pour(layout, &scratch.path().join("in.txt"), &scratch.path().join("out"), options, backend).unwrap();
    scratch
}

fn pump(folder: &Path, options: &PumpOptions) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    TextFolder::open(folder)?.pump(options, &mut text, &pourback_core::Auto)?;
    Ok(text)
}

#[test]
fn many_blocks_give_the_same_folder_on_any_backend_and_come_back() {
    let text = fs::read(fixture("../../text/tests/hard-lines.txt")).unwrap().repeat(120);
    let lines = Vec::from_iter(text.split_inclusive(|&byte| byte == b'\n'));
    for layout in LAYOUTS {
        let [serial, threads] = [&Serial as &dyn Backend, &pourback_core::Auto]
            .map(|backend| poured(layout, &text, &Default::default(), backend));
        let folder = serial.path().join("out");
        assert!(contents(&folder) == contents(&threads.path().join("out")), "{layout}");
        assert!(pump(&folder, &PumpOptions::default()).unwrap() == text, "{layout}");
        assert!(
            pump(&folder, &listed(&[9000, 2, 9000])).unwrap()
                == [lines[9000], lines[2], lines[9000]].concat()
        );
    }
}

#[test]
fn a_file_as_people_save_it_gives_the_tensors_of_a_clean_one() {
    let clean = fs::read_to_string(example("notes.txt")).unwrap();
    let windows = format!("\u{feff}{}", clean.trim_end().replace('\n', "\r\n"));
    let utf16 = Vec::from_iter(windows.encode_utf16().flat_map(u16::to_be_bytes));
    for layout in LAYOUTS {
        let tensors = [(clean.as_bytes(), "utf-8"), (windows.as_bytes(), "utf-8"), (&utf16, "utf-16")].map(
            |(text, encoding)| {
                let mut options = TokenizeOptions::default();
                options.text.encoding = Encoding::named(encoding).unwrap();
                let scratch = poured(layout, text, &options, &Serial);
                assert!(pump(&scratch.path().join("out"), &PumpOptions::default()).unwrap() == text);
                Vec::from_iter(
                    contents(&scratch.path().join("out"))
                        .into_iter()
                        .filter(|(name, _)| name != "residual.bin"),
                )
            },
        );
        assert!(tensors[0] == tensors[1] && tensors[0] == tensors[2], "{layout}");
        for text in ["", "\n", "\u{feff}", "a\r\nb"] {
            let scratch = poured(layout, text.as_bytes(), &Default::default(), &Serial);
            assert_eq!(pump(&scratch.path().join("out"), &PumpOptions::default()).unwrap(), text.as_bytes());
        }
    }
    let scratch = poured("ragged", b"a\r\nb", &Default::default(), &Serial);
    assert_eq!(pump(&scratch.path().join("out"), &listed(&[1, 1])).unwrap(), b"b\r\nb");
}

/// Changes, cuts and removes each file in turn, and expects `pump` to name it.
fn damage_each(folder: &Path, pump: impl Fn() -> Result<Vec<u8>>) {
    for (name, bytes) in contents(folder) {
        let (path, mut flipped) = (folder.join(&name), bytes.clone());
        *flipped.last_mut().unwrap() ^= 1;
        for damaged in [Some(&flipped[..]), Some(&bytes[..bytes.len() - 1]), None] {
            damaged.map_or_else(|| fs::remove_file(&path), |damaged| fs::write(&path, damaged)).unwrap();
            assert_eq!(pump().unwrap_err().path(), Some(&*path));
        }
        fs::write(&path, bytes).unwrap();
    }
}

#[test]
fn a_damaged_file_is_refused_by_name() {
    for layout in LAYOUTS {
        let scratch = poured(layout, &fs::read(example("notes.txt")).unwrap(), &Default::default(), &Serial);
        damage_each(&scratch.path().join("out"), || {
            pump(&scratch.path().join("out"), &PumpOptions::default())
        });
    }
    let table = Poured::with(prose_table(20), &with_tokenizer()).unwrap();
    damage_each(&table.folder(), || crate::pump(&table.folder()));
}

#[test]
fn force_replaces_only_what_pourback_wrote() {
    let scratch = poured("windows", b"Oslo\n", &Default::default(), &Serial);
    let (input, output, mut options) =
        (scratch.path().join("in.txt"), scratch.path().join("out"), TokenizeOptions::default());
    options.text.force = true;
    pour("ragged", &input, &output, &options, &Serial).unwrap();
    fs::write(output.join("labels.npy"), "mine").unwrap();
    assert!(
        pour("ragged", &input, &output, &options, &Serial).unwrap_err().to_string().contains("labels.npy")
    );
}

#[test]
fn spans_come_back_from_their_labels() {
    let options = TokenizeOptions { spans: Some(example("spans.jsonl")), ..TokenizeOptions::default() };
    for layout in ["ragged", "windows"] {
        let scratch = poured(layout, &fs::read(example("notes.txt")).unwrap(), &options, &Serial);
        let (folder, mut json) = (scratch.path().join("out"), Vec::new());
        TextFolder::open(&folder)
            .unwrap()
            .decode_labels(&folder.join("labels.npy"), None, &mut json, &Default::default(), &Serial)
            .unwrap();
        let expected = [
            r#"{"line":0,"start":0,"end":13,"label":"PER","text":"Ada Lindqvist"}"#,
            r#"{"line":0,"start":41,"end":45,"label":"LOC","text":"Oslo"}"#,
            r#"{"line":3,"start":12,"end":25,"label":"ORG","text":"Nordlys Lines"}"#,
        ];
        assert_eq!(Vec::from_iter(String::from_utf8(json).unwrap().lines()), expected);
    }
}

fn with_tokenizer() -> PourOptions {
    PourOptions { tokenizer: Some(encoder()), block_bytes: Some(300), ..PourOptions::default() }
}

fn prose_table(rows: usize) -> String {
    let note = |row: usize| match row {
        1 => "NA".into(),
        _ => format!("\"Ada sailed, \"\"then\"\"\n{} coffees\"", "two ".repeat(row)),
    };
    (0..rows).fold("km,note\n".into(), |table: String, row| format!("{table}{}.5,{}\n", row % 7, note(row)))
}

#[test]
fn the_prose_of_a_table_is_tokenized_and_not_carried() -> Result<()> {
    let table = Poured::with(prose_table(40), &with_tokenizer())?;
    assert_eq!(table.summary.report.columns[1].place(), "text_1_ids");
    assert_eq!(table.tensor("text_1_ids_row_splits.npy").values::<i64>()?[..4], [0, 11, 13, 26]);
    assert_eq!(
        table.tensor("text_1_ids.npy").values::<i32>()?[..13],
        [2, 7, 29, 36, 6, 1, 32, 1, 11, 40, 3, 2, 3]
    );
    let mut rows = Vec::new();
    Folder::open(&table.folder())?.pump_with(&listed(&[1, 0]), &mut rows, &Serial)?;
    assert_eq!(rows, b"km,note\n1.5,NA\n0.5,\"Ada sailed, \"\"then\"\"\n coffees\"\n");

    let serving = PourOptions { fit: Some(table.fit()), ..with_tokenizer() };
    assert_eq!(
        *Poured::with("note,km\nOslo,1\n", &serving)?.tensor("text_1_ids.npy").values::<i32>()?,
        [2, 28, 3]
    );
    assert!(Poured::with("km\n1\n", &serving).unwrap_err().to_string().contains("\"note\""));
    let cased = Encoder::open(
        example("vocab.txt"),
        LoadOptions { lowercase: Some(false), ..LoadOptions::default() },
    )?;
    let other = Poured::with("note,km\nOslo,1\n", &PourOptions { tokenizer: Some(cased), ..serving.clone() });
    assert!(other.unwrap_err().to_string().contains("another tokenizer"));
    let forgotten = Poured::with("note,km\nOslo,1\n", &PourOptions { tokenizer: None, ..serving });
    assert!(forgotten.unwrap_err().to_string().contains("Give --tokenizer"));

    let kinds =
        Vec::from_iter(named(&["km", "note"]).into_iter().map(|column| (column, pourback::Kind::Text)));
    let chosen =
        Poured::with(prose_table(40), &PourOptions { kinds, carry: named(&["note"]), ..with_tokenizer() })?;
    assert_eq!(
        Vec::from_iter(chosen.summary.report.columns.iter().map(pourback::ColumnReport::place)),
        ["text_0_ids", "residual"]
    );
    let carried =
        Poured::with(prose_table(40), &PourOptions { carry: named(&["note"]), ..with_tokenizer() })?;
    assert!(
        !carried.folder().join("text_1_ids.npy").exists()
            && carried.summary.warnings[0].contains("nothing is tokenized")
    );
    Ok(())
}
