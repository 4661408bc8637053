use insta::assert_snapshot;
use pourback_core::{NDArray, Serial};
use pourback_io::npz::Npz;
use pourback_io::{Contents, Entry, Format};

use crate::Desk;

impl Desk {
    fn save_pair(&self, name: &str, values: [f64; 3], splits: [i32; 3]) {
        let pair =
            [Entry::new("x", NDArray::from(values)), Entry::new("x_row_splits", NDArray::from(splits))];
        let mut file = std::fs::File::create(self.0.path().join(name)).unwrap();
        Npz::default().write(Contents::from_iter(pair), &mut file, &Serial).unwrap();
    }
}

#[test]
fn a_poured_folder_in_other_formats() {
    assert_snapshot!(Desk::new().transcript(&[
        "pour rides.csv -o out -q",
        "convert out rides.tfrecord",
        "inspect rides.tfrecord",
        "convert out rides.djctd --rename categories=truth/station",
        "inspect rides.djctd",
        "convert out rides.npy",
        "convert out -o rides.npy --only categories",
        "inspect rides.npy --json",
        "pour rides.csv -o brain --dtype bf16 -q",
        "convert brain rides.safetensors --only numbers",
        "inspect rides.safetensors",
    ]));
}

#[test]
fn a_ragged_array_is_a_pair_where_it_must_be() {
    let desk = Desk::new();
    desk.save_pair("pair.npz", [0.5, 1e300, 2.5], [0, 1, 3]);
    desk.save_pair("odd.npz", [0.5, 1.5, 2.5], [0, 9, 3]);
    assert_snapshot!(desk.transcript(&[
        "convert pair.npz x.djcsa",
        "convert pair.npz x.djcsa --cast float32",
        "inspect x.djcsa",
        "inspect x.djcsa --json",
        "convert x.djcsa back.npz",
        "inspect back.npz",
        "convert x.djcsa one.npy",
        "convert x.djcsa one.npy --only x",
        "convert x.djcsa one.npy --only x_row_splits --force",
        "inspect one.npy",
        "convert odd.npz odd.djcsa --cast f32",
        "convert odd.npz odd.parquet",
    ]));
}

#[test]
fn casts_and_refusals() {
    let desk = Desk::new();
    desk.save("ids.npy", &[1i64, 3_000_000_000], &[2]);
    desk.save("floats.npy", &[2.9, -0.5, f64::NAN], &[3]);
    desk.write("cut.npy", &desk.read("ids.npy")[..140]);
    desk.write("text.fb", "not a flatbuffer");
    assert_snapshot!(desk.transcript(&[
        "convert ids.npy ids.djcsa",
        "convert ids.npy ids.djcsa --cast i32",
        "convert ids.npy ids.djcsa --cast ids=f32",
        "convert floats.npy small.npy --cast u8",
        "convert floats.npy small.npy --cast floats=str",
        "convert floats.npy small.npy --cast f8",
        "convert floats.npy named.npz --rename floats=\u{1b}[2J../x",
        "inspect named.npz",
        "convert floats.npy named.npz",
        "convert floats.npy floats.npy --force",
        "convert floats.npy out.npz --only x",
        "convert floats.npy out.csv",
        "convert floats.npy out --to pickle",
        "convert absent.npy out.npz",
        "convert cut.npy out.npz",
        "inspect text.fb",
        "inspect ids.npy --from parquet",
    ]));
    assert!(!desk.0.path().join("out.npz").exists() && !desk.0.path().join("small.npy").exists());
}
