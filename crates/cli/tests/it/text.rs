//! The commands for text.

use insta::assert_snapshot;

use crate::Desk;

#[test]
fn lines_to_tokens_and_back() {
    let desk = Desk::new();
    desk.save("made.npy", &[2i64, 31, 14, 29, 36, 5, 3, 0, 2, 7, 18, 39, 3, 0, 0, -100], &[2, 8]);
    assert_snapshot!(desk.transcript(&[
        "tokenize notes.txt --tokenizer vocab.txt --lowercase -o tokens",
        "verify tokens notes.txt",
        "pump tokens -o -",
        "decode tokens --ids tokens/ids.npy -o -",
        "decode tokens --ids made.npy -o -",
        "tokenize notes.txt --tokenizer vocab.txt --lowercase -o tagged --max-len 12 --stride 4 --spans spans.jsonl",
        "decode tagged --labels tagged/labels.npy -o -",
        "bert notes.txt --tokenizer vocab.txt --lowercase -o examples --max-len 32 --seed 1",
        "inspect tokens --json",
        "convert examples examples.npz",
        "pour rides.csv --tokenizer vocab.txt --lowercase -o rides --features note",
    ]));
}

#[test]
fn faults_in_text() {
    let desk = Desk::new();
    desk.write("tokenizer_config.json", r#"{"do_lower_case": true}"#);
    desk.write("latin.txt", b"Oslo\ncaf\xe9\n");
    desk.write("long.txt", "Ada sailed.\n".repeat(3000) + "\n");
    desk.write("mac.txt", "Ada\rsailed\r");
    desk.save("made.npy", &[2i64, 99], &[2]);
    desk.save("scores.npy", &[0.5f32; 6], &[2, 3]);
    let span = |line: u8, start: u8, end: u8| {
        format!("{{\"line\":{line},\"start\":{start},\"end\":{end},\"label\":\"X\"}}\n")
    };
    desk.write("overlap.jsonl", span(0, 0, 5) + &span(0, 4, 13));
    desk.write("beyond.jsonl", span(5, 0, 3));
    desk.write("wide.jsonl", span(4, 26, 99));
    desk.write("partial.jsonl", span(0, 0, 3) + &span(0, 4, 8));
    desk.write("quoted.jsonl", r#"{"line":1,"start":0,"end":3,"label":"X","text":"Ada"}"#);
    desk.write("broken.jsonl", r#"{"line":1,"start":0}"#);
    assert_snapshot!(desk.transcript(&[
        "tokenize latin.txt --tokenizer vocab.txt -o out",
        "tokenize notes.txt --tokenizer missing.json -o out",
        "tokenize notes.txt --tokenizer notes.txt -o out",
        "tokenize notes.txt --tokenizer standardise.json -o out",
        "tokenize notes.txt --tokenizer vocab.txt -o out --max-len 8 --stride 6",
        "tokenize notes.txt --tokenizer vocab.txt -o out --spans overlap.jsonl",
        "tokenize notes.txt --tokenizer vocab.txt -o out --spans beyond.jsonl",
        "tokenize notes.txt --tokenizer vocab.txt -o out --spans wide.jsonl",
        "tokenize notes.txt --tokenizer vocab.txt -o out --spans quoted.jsonl",
        "tokenize notes.txt --tokenizer vocab.txt -o out --spans broken.jsonl",
        "tokenize notes.txt --tokenizer vocab.txt -o out --spans spans.jsonl --label-names O,B-PER,I-PER",
        "tokenize notes.txt --tokenizer vocab.txt -o tagged --spans partial.jsonl -q",
        "tokenize mac.txt --tokenizer vocab.txt -o plain -q",
        "bert long.txt --tokenizer vocab.txt -o examples -q",
        "bert notes.txt --tokenizer vocab.txt -o out --mlm-probability 15",
        "decode plain --ids made.npy -o -",
        "decode plain --labels made.npy -o -",
        "decode plain --numbers made.npy -o -",
        "decode tagged --labels scores.npy -o -",
        "verify plain notes.txt",
    ]));
}
