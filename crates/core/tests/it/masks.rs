//! Picking rows and putting them back, against one row at a time.

use pourback_core::{Mask, NDArray, Result, Serial};

use crate::{Backwards, counting};

/// Whole words of each kind, mixed ones, and a last that is cut short.
fn flags(rows: usize) -> Vec<bool> {
    (0..rows).map(|row| [true, false, row % 3 == 0, row % 61 != 0][row / 128 % 4]).collect()
}

#[test]
fn masks_divide_and_merge_rows() -> Result<()> {
    for shape in [&[0][..], &[1], &[700], &[700, 0], &[700, 3], &[300_001], &[70_001, 5]] {
        let (array, flags) = (counting(shape), flags(shape[0]));
        let rows = |flag: bool| Vec::from_iter((0..flags.len()).filter(|&row| flags[row] == flag));
        let mask = Mask::from(&flags[..]);
        assert_eq!((mask.count(), Vec::from_iter(mask.marked())), (rows(true).len(), rows(true)));
        assert_eq!(Mask::from_rows(flags.len(), &rows(false), &Backwards)?, !&mask);
        assert_eq!(Mask::from_ranges(flags.len(), rows(true).into_iter().map(|row| row..row + 1))?, mask);

        let [marked, others] = mask.divide(&array, &Backwards)?;
        assert_eq!([&marked, &others], [&array.take_rows(&rows(true))?, &array.take_rows(&rows(false))?]);
        assert_eq!(mask.merge(&marked, &others, &Backwards)?, array);
        let with_holes = others.put_rows(&rows(false), flags.len(), &Backwards)?;
        assert_eq!(mask.overwrite(&marked, &with_holes, &Backwards)?, array);
    }
    Ok(())
}

#[test]
fn the_last_row_put_wins_and_the_rest_are_zeros() -> Result<()> {
    assert_eq!(NDArray::from([7, 8, 9]).put_rows(&[2, 0, 2], 4, &Serial)?, NDArray::from([8, 0, 9, 0]));
    let rows = Vec::from_iter((0..200_001).map(|place| place * 7 % 150_002));
    let mut expected = vec![0; 150_003];
    (0i64..).zip(&rows).for_each(|(value, &row)| expected[row] = value);
    assert_eq!(counting(&[rows.len()]).put_rows(&rows, 150_003, &Backwards)?, NDArray::from_vec(expected));
    Ok(())
}

#[test]
fn rows_that_do_not_fit_are_errors() {
    let (mask, two) = (Mask::from(&[true, false, true][..]), counting(&[2]));
    assert!(mask.select(&two, &Serial).is_err());
    assert!(mask.merge(&two, &two, &Serial).is_err());
    assert!(mask.merge(&two, &NDArray::from([0.5]), &Serial).is_err());
    assert!(Mask::from_rows(3, &[3], &Serial).is_err());
    assert!(two.put_rows(&[0, 3], 3, &Serial).is_err());
}
