//! Runs the command as a user would. insta pins what people read.

mod arrays;
mod graphs;
mod text;

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};

use insta::assert_snapshot;
use pourback_core::{NDArray, Number};
use pourback_io::npy;
use tempfile::TempDir;

/// A folder with the example and the hard tables in it.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        let (desk, root) =
            (Self(tempfile::tempdir().unwrap()), Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."));
        for entry in ["examples", "crates/pourback/tests/tables"]
            .iter()
            .flat_map(|folder| fs::read_dir(root.join(folder)).unwrap())
        {
            let entry = entry.unwrap();
            fs::copy(entry.path(), desk.0.path().join(entry.file_name())).unwrap();
        }
        desk
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pourback"));
        command.args(arguments.split(' ')).current_dir(self.0.path());
        command
    }

    /// Each command, what it printed, and its status unless that is 0. Lines of stdout start with `|`.
    fn transcript(&self, commands: &[&str]) -> String {
        let run = |arguments: &&str| {
            let output = self.command(arguments).output().unwrap();
            let stdout: String =
                String::from_utf8(output.stdout).unwrap().lines().map(|line| format!("| {line}\n")).collect();
            let status = output
                .status
                .code()
                .filter(|&code| code != 0)
                .map_or(String::new(), |code| format!("[exit {code}]\n"));
            format!("$ pourback {arguments}\n{stdout}{}{status}", String::from_utf8(output.stderr).unwrap())
        };
        commands.iter().map(run).collect::<Vec<_>>().join("\n")
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    fn save<T: Number>(&self, name: &str, values: &[T], shape: &[usize]) {
        let mut writer =
            npy::Writer::new(File::create(self.0.path().join(name)).unwrap(), T::DTYPE, shape).unwrap();
        writer.write(&NDArray::from_vec(values.into())).unwrap();
    }
}

#[test]
fn the_main_job() {
    let desk = Desk::new();
    desk.save("rows.npy", &[9i64, 1, 9], &[3]);
    desk.save("numbers.npy", &[0.0f32, 0.5, -0.2, 0.9, 0.1, 1.0, 7.0, f32::NAN, 0.2, 0.0], &[2, 5]);
    desk.save("ids.npy", &[3i64, 77], &[2, 1]);
    assert_snapshot!(desk.transcript(&[
        "pour rides.csv -o out",
        "pump out -o back.csv",
        "verify out",
        "verify out rides.csv",
        "pump out --rows rows.npy -o -",
        "decode out/fit.json --numbers numbers.npy --categories ids.npy -o -",
        "inspect out",
        "inspect out --json",
    ]));
    assert_eq!(desk.read("back.csv"), desk.read("rides.csv"));
    assert_snapshot!("fit_json", String::from_utf8(desk.read("out/fit.json")).unwrap());
}

#[test]
fn fitting_serving_and_decoding() {
    let desk = Desk::new();
    desk.save("predicted.npy", &[0.1f32, -9.0, 1e30, f32::NAN], &[4]);
    desk.write("labels.csv", "x,y\n1,3\n2,1\n5,2\n");
    assert_snapshot!(desk.transcript(&[
        "fit orders-train.csv -o fit.json --target total --one-hot --scale items=log",
        "pour orders-serve.csv -o new --fit fit.json",
        "decode new --target predicted.npy --rows all --clip -o -",
        "pour trips.csv -o trips --target minutes --split 0.8,0.1,0.1 --quiet",
        "pour labels.csv -o labels --target y",
        "pour rides.csv -o none --fit fit.json",
        "pour rides.csv -o none --fit fit.json --nan",
        "pour rides.csv -o none --split 0.8,0.1",
        "pour rides.csv -o none --split 0.8,0.2 --split-time station",
        "pour rides.csv -o none --target km --target member",
        "decode fit.json --target predicted.npy --rows all -o -",
        "decode trips --target predicted.npy --rows all -o -",
    ]));
}

#[test]
fn standard_input_completions_and_the_manual() {
    let desk = Desk::new();
    let rides = File::open(desk.0.path().join("rides.csv")).unwrap();
    assert!(desk.command("pour - -o out -q").stdin(rides).status().unwrap().success());
    assert_eq!(desk.command("pump out -o -").output().unwrap().stdout, desk.read("rides.csv"));
    assert!(desk.transcript(&["completions bash"]).contains("--split-time"));
    assert!(desk.transcript(&["man"]).contains(r"\-\-split\-time"));
}

#[test]
fn the_readme_shows_what_is_printed() {
    let readme = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../README.md")).unwrap();
    let printed = Desk::new().transcript(&["pour rides.csv -o out"]);
    assert!(readme.contains(printed.split_once('\n').unwrap().1), "{printed}");
}

#[test]
fn notes_and_warnings() {
    let desk = Desk::new();
    desk.write("report.csv", "Stock\n\nitem;unit;kg\nrope;mS;1,250\nnail;MS;n/a\n\nrope;mS;lots\nnail;mS;2,000\nnail;mS;3,500\nTotal;;6,750\n");
    desk.write("escapes.csv", "\"a\u{1b}[31m\nb\",c\u{202e}\n1,red\u{7}\n2,RED\u{7}\n\u{1b}[2J,red\u{7}\n");
    desk.write("typed.csv", "n,via\n1,web\n2,web.\n3,ｗｅｂ\n4,web\n5,web\nsix,web\nseven,web\n");
    desk.write("bare.csv", "5.1,3.5\n4.9,3.0\n");
    assert_snapshot!(desk.transcript(&[
        "pour report.csv -o 1",
        "pour escapes.csv -o 2",
        "pour bare.csv -o 3 --quiet",
        "pour typed.csv -o 8 --quiet",
        "pour day-month-order.csv -o 4 --quiet",
        "pour float-extremes.csv -o 5 --quiet --scale none --dtype f16",
        "pour missing-and-constant.csv -o 6 --quiet",
        "pour lookalike-categories.csv -o 7 --max-categories 3",
    ]));
}

#[cfg(unix)]
#[test]
fn errors() {
    let desk = Desk::new();
    desk.transcript(&["pour rides.csv -o out", "pour rides.csv -o edited"]);
    desk.save("edited/categories.npy", &[2i32; 40], &[40, 1]);
    desk.save("rows.npy", &[0i32, -1], &[2]);
    desk.save("floats.npy", &[0.5], &[1]);
    assert_snapshot!(desk.transcript(&[
        "pour error-ragged-row.csv -o new",
        "pour error-unclosed-quote.csv -o new",
        "pour error-not-utf8.csv -o new",
        "pour absent.csv -o new",
        "pour rides.csv -o out",
        "pour rides.csv -o . --force",
        "pour odd-headers.csv -o new --kind size=number",
        "pour rides.csv -o new --exact colour",
        "pour rides.csv -o new --dtype f8",
        "pump edited -o new.csv",
        "pump out -o rides.csv",
        "pump out -o out/residual.bin --force",
        "pump out --rows rows.npy -o -",
        "pump out --rows floats.npy -o -",
        "pump out --rows rides.csv -o -",
        "decode out --numbers floats.npy -o -",
        "decode rides.csv --numbers floats.npy -o -",
        "decode out/fit.json --numbers out/numbers.npy -o out/residual.bin --force",
        "verify out quoting.csv",
        "inspect .",
    ]));
    assert!(!desk.0.path().join("new").exists() && !desk.0.path().join("new.csv").exists());
}

/// Several blocks of each sort of column.
fn large_table() -> String {
    let record = |row: u32| {
        let x = f64::from(row.wrapping_mul(2_654_435_761)) / 7e6 - 300.0;
        format!(
            "{x:.2},{x},{x:.4e},{},2024-03-{:02} 10:{:02},\"k{}\"\n",
            x as i32,
            1 + row % 31,
            row % 60,
            row % 97
        )
    };
    format!("a,b,c,d,e,f\n{}", (0..25_000).map(record).collect::<String>())
}

#[test]
fn backends_and_vector_levels_give_the_same_bytes() {
    let desk = Desk::new();
    desk.write("large.csv", large_table());
    let ways = [("--threads 3", "best"), ("--backend serial", "best"), ("--threads 2", "baseline")];
    for dtype in ["f32", "f16"] {
        for (index, (flags, level)) in ways.into_iter().enumerate() {
            let succeeds = |arguments: String| {
                desk.command(&arguments).env("POURBACK_SIMD", level).status().unwrap().success()
            };
            assert!(succeeds(format!("pour large.csv -o {dtype}-{index} --dtype {dtype} -q {flags}")));
            assert!(succeeds(format!("verify {dtype}-0 large.csv -q {flags}")));
            for file in ["numbers.npy", "missing.npy", "categories.npy", "fit.json", "residual.bin"] {
                assert!(
                    desk.read(&format!("{dtype}-{index}/{file}")) == desk.read(&format!("{dtype}-0/{file}")),
                    "{file}"
                );
            }
        }
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let desk = Desk::new();
    desk.write("large.csv", large_table());
    desk.transcript(&["pour large.csv -o out"]);
    let mut pump =
        desk.command("pump out -o -").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(pump.stdout.take());
    let output = pump.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &[][..]));
}
