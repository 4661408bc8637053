use pourback_core::{DType, NDArray, Order};
use pourback_io::pack::{Effort, Packer, Unpacker};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::seeded;

fn pack(arrays: &[NDArray], effort: Effort) -> Vec<u8> {
    let mut packer = Packer::new(effort, 0);
    packer.list(arrays).unwrap();
    packer.finish().unwrap()
}

fn array() -> impl Strategy<Value = NDArray> {
    let edges = [0, 1, -1, 127, 128, -127, -128, 32_767, -32_768, 1 << 31, -(1 << 31), i64::MIN, i64::MAX];
    let words = prop_oneof![
        vec(prop::sample::select(edges.to_vec()), 0..4),
        vec(prop::sample::select(edges.to_vec()), 1_500),
        (vec(any::<i64>(), 0..2_000), 0..64)
            .prop_map(|(words, shift)| words.iter().map(|word| word >> shift).collect()),
    ];
    (words, prop::sample::select(DType::ALL.to_vec())).prop_map(|(words, dtype)| match dtype {
        DType::Str => NDArray::from_strs(words.iter().map(|&word| "é".repeat(word as usize % 23))).unwrap(),
        _ => NDArray::from_words(&NDArray::from_vec(words), dtype).unwrap(),
    })
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn arrays_come_back(arrays in vec(array(), 0..4)) {
        for effort in [Effort::Fast, Effort::Small] {
            prop_assert_eq!(&Unpacker::new(&pack(&arrays, effort)).unwrap().list().unwrap(), &arrays);
        }
    }

    #[test]
    fn a_pack_that_is_cut_short_never_gives_its_arrays(array in array(), cut in 1..9usize) {
        let arrays = [array];
        let bytes = pack(&arrays, Effort::Small);
        let unpacked = Unpacker::new(&bytes[..bytes.len() - cut]).and_then(|mut unpacker| unpacker.list());
        prop_assert!(unpacked.is_err() || unpacked.unwrap() != arrays);
    }
}

#[test]
fn dtypes_keep_their_stored_numbers() {
    let names = "bool i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64 str datetime[s] datetime[ms] datetime[us] datetime[ns]";
    for (number, name) in (0..).zip(names.split(' ')) {
        assert_eq!(
            pack(&[NDArray::zeros(name.parse().unwrap(), &[0], Order::C).unwrap()], Effort::Fast)[..2],
            [1, number]
        );
    }
}

#[test]
fn a_few_large_values_cost_only_their_codes() {
    let words = NDArray::from_vec((0..8_000i64).map(|n| (n * n % 7 - 3) * 987_654_321_987).collect());
    assert!(pack(&[words], Effort::Small).len() < 8_000 * 3 / 8);
}
