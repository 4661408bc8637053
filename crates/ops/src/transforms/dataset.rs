use pourback_core::{DType, NDArray};

use super::{Intake, Transform, columns};
use crate::tanks::{Item, TubeList};
use crate::{Error, Result, Tube, Type, Value};

/// Other transforms, each on some of a table's columns. Its taps are theirs, as `dataset/transform/tap`.
///
/// The columns may overlap, but each must be used.
#[derive(Debug, Clone)]
pub struct Dataset {
    intake: Intake,
    members: Vec<Member>,
}

#[derive(Debug)]
struct Member {
    transform: Box<dyn Boxed>,
    columns: Vec<Item>,
    dtype: Option<DType>,
}

trait Boxed: Transform {
    fn boxed(&self) -> Box<dyn Boxed>;
}

impl<T: Transform + Clone + 'static> Boxed for T {
    fn boxed(&self) -> Box<dyn Boxed> {
        Box::new(self.clone())
    }
}

impl Clone for Member {
    fn clone(&self) -> Self {
        Self { transform: self.transform.boxed(), columns: self.columns.clone(), dtype: self.dtype }
    }
}

impl Dataset {
    /// A dataset with no transforms yet.
    pub fn new(name: &str) -> Self {
        Self { intake: Intake::new(name), members: Vec::new() }
    }

    /// The same with a transform on some columns, by name or by position.
    pub fn with(
        self,
        transform: impl Transform + Clone + 'static,
        columns: impl IntoIterator<Item: Into<Item>>,
    ) -> Self {
        self.with_input_type(transform, columns, None)
    }

    /// As [`with`](Self::with), and the columns are first cast to `dtype`.
    pub fn with_input_type(
        mut self,
        transform: impl Transform + Clone + 'static,
        columns: impl IntoIterator<Item: Into<Item>>,
        dtype: impl Into<Option<DType>>,
    ) -> Self {
        let columns = columns.into_iter().map(Into::into).collect();
        self.members.push(Member { transform: Box::new(transform), columns, dtype: dtype.into() });
        self
    }
}

/// The list of columns that each member takes.
fn shares<'g>(members: &[Member], table: Tube<'g>) -> Result<Vec<Tube<'g>>> {
    let (all, ty) = (columns(table)?, table.ty()?);
    let names: Vec<_> = match &ty {
        Type::Map(entries) => entries.iter().map(|(key, _)| key.clone()).collect(),
        _ => (0..all.len()).map(|position| position.to_string()).collect(),
    };
    let (mut is_used, mut shares) = (vec![false; all.len()], Vec::new());
    for (number, member) in members.iter().enumerate() {
        if members[..number].iter().any(|other| other.transform.name() == member.transform.name()) {
            return Err(Error::DuplicateName(member.transform.name().into()));
        }
        let mut own = Vec::new();
        for column in &member.columns {
            let (place, name) = match column {
                Item::Position(position) => {
                    (pourback_core::axis_of(*position, all.len()).ok(), position.to_string())
                }
                Item::Name(name) => (column.place(&ty), name.clone()),
            };
            let place =
                place.ok_or_else(|| Error::unknown("column", &name, names.iter().map(|name| &**name)))?;
            is_used[place] = true;
            own.push(member.dtype.map_or(all[place], |dtype| all[place].cast(dtype)));
        }
        shares.push(table.builder().add(TubeList { num: own.len() }, own));
    }
    match is_used.iter().position(|is_used| !is_used) {
        Some(unused) => Err(Error::Parameter(format!("no transform uses column {:?}", names[unused]))),
        None => Ok(shares),
    }
}

impl Transform for Dataset {
    fn name(&self) -> &str {
        &self.intake.name
    }

    fn update(&mut self, batch: &Value) -> Result<()> {
        self.members = self.intake.read(batch, |table| {
            let mut members = self.members.clone();
            for (member, share) in members.iter_mut().zip(shares(&self.members, table)?) {
                member.transform.update(&share.value()?)?;
            }
            Ok(members)
        })?;
        Ok(())
    }

    fn input_type(&self) -> Result<&Type> {
        self.intake.ty()
    }

    fn wire(&self, table: Tube<'_>) -> Result<()> {
        self.intake.ty()?;
        let mut each = self.members.iter().zip(shares(&self.members, table)?);
        each.try_for_each(|(member, share)| {
            table.builder().name_space(member.transform.name(), || member.transform.wire(share))
        })
    }

    fn fitted(&self) -> Result<Vec<(String, NDArray)>> {
        let mut all = Vec::new();
        for Member { transform, .. } in &self.members {
            all.extend(
                transform
                    .fitted()?
                    .into_iter()
                    .map(|(name, array)| (format!("{}/{name}", transform.name()), array)),
            );
        }
        Ok(all)
    }
}
