use fastrand::Rng;

use super::*;

/// The edits, after a check that they give the target, directly and through JSON.
fn checked<'a>(source: &str, target: &'a str) -> Vec<Edit<'a>> {
    let edits = edits(source, target);
    assert!(apply(source, edits.clone()).unwrap() == target, "{source:?} to {target:?}");
    assert_eq!(from_json(source, &to_json(source, &edits).unwrap()).unwrap(), edits);
    edits
}

fn inserted(edits: &[Edit<'_>]) -> usize {
    edits.iter().map(|edit| edit.text.len()).sum()
}

/// Words of 3 to 9 letters, of which a few are common.
fn words(count: usize, seed: u64) -> Vec<String> {
    let mut random = Rng::with_seed(seed);
    let word = |_| {
        let among = random.u64(1..5_000);
        let mut letters = Rng::with_seed(random.u64(..among).min(random.u64(..among)));
        (0..letters.usize(3..10)).map(|_| letters.lowercase()).collect()
    };
    (0..count).map(word).collect()
}

#[test]
fn usual_changes_take_the_smallest_edits() {
    for (source, target, json) in [
        ("same", "same", "[]"),
        ("", "", "[]"),
        ("harbour lights", "Harbour Lights", r#"[["i",0,1,"H"],["i",8,9,"L"]]"#),
        ("a  b c", "a b c!", r#"[["d",2,3,""],["i",6,6,"!"]]"#),
        ("two gaps here", " two   gaps\there", r#"[["i",0,0," "],["i",4,4,"  "],["i",8,9,"\t"]]"#),
        ("", "say \"é\"\n", r#"[["i",0,0,"say \"é\"\n"]]"#),
        ("мост и река", "Мост и Река", r#"[["i",0,1,"М"],["i",7,8,"Р"]]"#),
        ("on the", "on the mat in the", r#"[["i",6,6," mat in the"]]"#),
    ] {
        assert_eq!(to_json(source, &checked(source, target)).unwrap(), json);
    }
}

#[test]
fn escapes_and_surrogate_pairs_are_read() -> Result<()> {
    let json = r#"[["i", 0, 0, "\u00e9"], ["i", 0, 1, "\ud834\udd1e"], ["d", 2, 3, ""], ["i", 3, 3, ""]]"#;
    assert_eq!(apply("雨の日", from_json("雨の日", json)?)?, "é𝄞の");
    Ok(())
}

#[test]
fn faulty_diffs_are_errors() {
    for (json, fault) in [
        ("", "EOF"),
        ("{}", "expected a sequence"),
        (r#"[["i", 0, 1]]"#, "invalid length 3"),
        (r#"[["i", -1, 1, ""]]"#, "integer `-1`"),
        (r#"[["i", 0, 1, "\ud834"]]"#, "escape"),
        (r#"[["r", 0, 1, ""]]"#, "the tag \"r\""),
        (r#"[["d", 0, 1, "x"]]"#, "has text"),
        (r#"[["d", 2, 1, ""]]"#, "ends before it starts"),
        (r#"[["d", 0, 2, ""], ["d", 1, 3, ""]]"#, "the edit before it, at 2"),
        (r#"[["d", 1, 4, ""]]"#, "beyond the end of the source, at 3"),
        (r#"[["d", 18446744073709551615, 18446744073709551615, ""]]"#, "beyond the end"),
    ] {
        let error = from_json("雨の日", json).unwrap_err().to_string();
        assert!(error.contains(fault), "{json}: {error}");
    }
    let cut = [Edit { range: 0..1, text: "".into() }];
    assert!(to_json("é", &cut).is_err());
    assert!(apply("é", cut).unwrap_err().to_string().ends_with("cuts a character in two"));
}

#[test]
fn any_string_turns_into_any_other() {
    let mut random = Rng::with_seed(1);
    // Some share their first byte, and some their last.
    let alphabet = ['a', 'b', ' ', 'é', 'è', 'ũ', '雨', '雪', '𝄞', '𝄟', '\0'];
    for _ in 0..3_000 {
        let letters = &alphabet[random.usize(..alphabet.len())..];
        let mut pair = [String::new(), String::new()];
        for _ in 0..random.usize(..8) {
            let most = 1 << random.usize(..8);
            let piece: String = (0..random.usize(..=most)).filter_map(|_| random.choice(letters)).collect();
            let owners = random.choice([0..1, 1..2, 0..2]).unwrap();
            pair[owners].iter_mut().for_each(|text| text.push_str(&piece));
        }
        checked(&pair[0], &pair[1]);
    }
}

#[test]
fn a_long_line_has_an_edit_for_each_small_change() {
    let words = words(100_000, 1);
    let capitalised = Vec::from_iter(words.iter().map(|word| word[..1].to_uppercase() + &word[1..]));
    for (target, changes) in [(capitalised.join(" "), words.len()), (words.join("  "), words.len() - 1)] {
        let edits = checked(&words.join(" "), &target);
        assert_eq!((edits.len(), inserted(&edits)), (changes, changes));
    }
}

#[test]
fn the_strings_are_aligned_again_after_large_changes() {
    let (base, extra) = (words(60_000, 1), words(20_000, 2).join(" "));
    let [first, second, third] = [0, 1, 2].map(|part| base[part * 20_000..][..20_000].join(" "));
    let (source, target) = (format!("<{first}{second}{third}>"), format!("({first}{extra}{second})"));
    let edits = checked(&source, &target);
    assert!(inserted(&edits) <= extra.len() + 100, "{} of {}", inserted(&edits), extra.len());

    // Here every word is edited too, so there is no long match.
    let gaps = (0..).map(|at| if at % 1_000 == 500 { " ".repeat(40) } else { "  ".into() });
    let target: String = base.iter().zip(gaps).map(|(word, gap)| word.clone() + &gap).collect();
    let source = base.join(" ");
    assert!(inserted(&checked(&source, &target)) < (target.len() - source.len()) * 11 / 10);
}

#[test]
fn strings_that_share_nothing_take_one_edit() {
    let source = words(200_000, 1).join(" ");
    let target = source.to_uppercase();
    assert_eq!(checked(&source, &target), [Edit { range: 0..source.len(), text: target.as_str().into() }]);
}
