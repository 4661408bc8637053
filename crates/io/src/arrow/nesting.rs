//! Walks the types of nested columns.

use std::slice;

use arrow_schema::DataType::{self, FixedSizeList, LargeList, List, Map, Struct};
use arrow_schema::{FieldRef, Schema};

pub(super) fn children(own: &DataType) -> &[FieldRef] {
    match own {
        Struct(fields) => fields,
        List(item) | LargeList(item) | FixedSizeList(item, _) | Map(item, _) => slice::from_ref(item),
        _ => &[],
    }
}

/// Arrow's own reader of schemas takes no deeper ones, and its decoders would run out of stack.
pub(super) fn check_depth(schema: &Schema) -> Result<(), String> {
    const MOST: usize = 60;
    fn nests_over(field: &FieldRef, levels: usize) -> bool {
        children(field.data_type()).iter().any(|child| levels == 0 || nests_over(child, levels - 1))
    }
    let deep = schema.fields.iter().find(|field| nests_over(field, MOST));
    deep.map_or(Ok(()), |field| Err(format!("column {:?} nests over {MOST} deep", field.name())))
}

/// `field` with each innermost type as `change` has it, which is also given the type in that place of a `twin`.
pub(super) fn map_leaves(
    field: &FieldRef,
    twin: Option<&FieldRef>,
    change: &impl Fn(&DataType, Option<&DataType>) -> DataType,
) -> FieldRef {
    let twin = twin.map(|twin| twin.data_type());
    let child =
        |place: usize, child| map_leaves(child, twin.and_then(|twin| children(twin).get(place)), change);
    let changed = match field.data_type() {
        Struct(fields) => {
            Struct(fields.iter().enumerate().map(|(place, field)| child(place, field)).collect())
        }
        List(item) => List(child(0, item)),
        LargeList(item) => LargeList(child(0, item)),
        FixedSizeList(item, len) => FixedSizeList(child(0, item), *len),
        Map(entries, is_sorted) => Map(child(0, entries), *is_sorted),
        leaf => change(leaf, twin),
    };
    (**field).clone().with_data_type(changed).into()
}
