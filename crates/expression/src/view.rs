//! Shows [`Data`] to the interpreter, and records what it reads.

use std::sync::OnceLock;

use cel::ExecutionError;
use cel::common::traits::{self, Adder, Container, Indexer, Iterable, Sizer, Zeroer};
use cel::common::types::{
    CelBool, CelBytes, CelDouble, CelInt, CelList, CelNull, CelOptional, CelString, LIST_TYPE,
    MAP_TYPE, Type,
};
use cel::common::value::{CowVal, Val};
use parking_lot::{Mutex, MutexGuard};
use yaml::Node;

use crate::data::{Content, Data, Fields};
use crate::library::{Duration, Time, are_equal, items};
use crate::run::Input;

static MAP: Type = MAP_TYPE;
static LIST: Type = LIST_TYPE;

/// How a CRD's rule spells what cannot be in a name.
const ESCAPES: [(&str, &str); 4] =
    [("__dash__", "-"), ("__dot__", "."), ("__slash__", "/"), ("__underscores__", "__")];

#[derive(Debug, Default)]
pub struct Trail<'a> {
    /// The scalars that were read, in order.
    pub scalars: Vec<Node<'a>>,
    /// What was last asked of the subject, whether it is there or not.
    pub last: Option<Node<'a>>,
    /// Something unknown was asked for, which gave an error that `||` or `&&` may absorb.
    pub missed: Option<&'static str>,
    /// Something unknown went into the result unseen.
    pub tainted: Option<&'static str>,
}

#[derive(Clone, Copy, Debug)]
struct InputAccess<'v, 'a> {
    trail: &'v Mutex<Trail<'a>>,
    is_subject: bool,
}

impl<'v, 'a> InputAccess<'v, 'a> {
    fn trail(self) -> MutexGuard<'v, Trail<'a>> {
        self.trail.lock()
    }

    fn visit(self, place: Option<Node<'a>>) {
        let Some(place) = place else { return };
        let mut trail = self.trail();
        if self.is_subject {
            trail.last = Some(place);
        }
        if !place.text().is_empty() {
            trail.scalars.push(place);
        }
    }

    fn miss(self, what: &'static str) -> ExecutionError {
        self.trail().missed = Some(what);
        ExecutionError::function_error("", what)
    }

    fn read(self, data: &'v Data<'a>) -> Result<Box<dyn Val + 'v>, ExecutionError> {
        self.visit(data.place);
        self.show(data)
    }

    fn show(self, data: &'v Data<'a>) -> Result<Box<dyn Val + 'v>, ExecutionError> {
        Ok(match &data.content {
            Content::Null => Box::new(CelNull),
            Content::Bool(truth) => Box::new(CelBool::from(*truth)),
            Content::Int(number) => Box::new(CelInt::from(*number)),
            Content::Double(number) => Box::new(CelDouble::from(*number)),
            Content::Text(text) => Box::new(CelString::from(&**text)),
            Content::Bytes(bytes) => Box::new(CelBytes::from(&bytes[..])),
            Content::Duration(nanoseconds) => Box::new(Duration(*nanoseconds)),
            Content::Time(time) => Box::new(Time(*time)),
            Content::List(all) | Content::Set(all) => {
                let shown: Result<Vec<_>, _> = all.iter().map(|item| self.show(item)).collect();
                Box::new(ListView { shown: shown?.into(), data, reader: self })
            }
            Content::Map(fields) => {
                Box::new(MapView { fields, place: data.place, keys: OnceLock::new(), reader: self })
            }
            Content::Optional(None) => Box::new(CelOptional::none()),
            Content::Optional(Some(inner)) => Box::new(CelOptional::of(self.show(inner)?)),
            Content::Unknown(what) => return Err(self.miss(what)),
        })
    }
}

/// The parts of `Val` that are alike for each view.
macro_rules! indexed {
    ($type:ident) => {
        fn get_type(&self) -> &Type {
            &$type
        }

        fn cel_type() -> &'static Type {
            &$type
        }

        fn as_indexer<'b, 'w>(&'b self) -> Option<&'b (dyn Indexer + 'w)>
        where
            Self: 'w,
        {
            Some(self)
        }

        fn clone_as_boxed<'w>(&self) -> Box<dyn Val + 'w>
        where
            Self: 'w,
        {
            Box::new(self.clone())
        }
    };
}

macro_rules! indexer {
    ($view:ident) => {
        impl Indexer for $view<'_, '_> {
            fn get<'b, 'w>(&'b self, key: &dyn Val) -> Result<CowVal<'b, 'w>, ExecutionError>
            where
                Self: 'w,
            {
                Ok(CowVal::Owned(self.find(key)?))
            }

            fn steal<'w>(
                self: Box<Self>,
                key: &dyn Val,
            ) -> Result<Box<dyn Val + 'w>, ExecutionError>
            where
                Self: 'w,
            {
                self.find(key)
            }
        }
    };
}

indexer!(InputsView);
indexer!(MapView);
indexer!(ListView);

fn name_in(key: &dyn Val) -> &str {
    key.downcast_ref::<CelString>().map_or("", |key| key.inner())
}

/// All inputs as one map, so that one of them may be unknown.
#[derive(Clone, Debug)]
pub struct InputsView<'v, 'a> {
    pub inputs: &'v [Input<'v, 'a>],
    pub trail: &'v Mutex<Trail<'a>>,
}

impl<'v> InputsView<'v, '_> {
    fn find(&self, key: &dyn Val) -> Result<Box<dyn Val + 'v>, ExecutionError> {
        let name = name_in(key);
        let input = self.inputs.iter().find(|input| input.name == name);
        let input = input.ok_or_else(|| ExecutionError::undeclared_reference(name))?;
        InputAccess { trail: self.trail, is_subject: input.is_subject }.read(input.data)
    }
}

impl Val for InputsView<'_, '_> {
    indexed!(MAP);
}

#[derive(Clone, Debug)]
struct MapView<'v, 'a> {
    fields: &'v Fields<'a>,
    place: Option<Node<'a>>,
    keys: OnceLock<CelList<'v>>,
    reader: InputAccess<'v, 'a>,
}

impl<'v, 'a> MapView<'v, 'a> {
    fn field(&self, name: &str) -> Result<Option<&'v Data<'a>>, ExecutionError> {
        let known = &self.fields.known;
        let unescaped = || {
            let name = ESCAPES.iter().fold(name.to_owned(), |it, (from, to)| it.replace(from, to));
            let keyword = name.strip_prefix("__").and_then(|rest| rest.strip_suffix("__"));
            known.get(keyword.unwrap_or(&name))
        };
        let field = known.get(name).or_else(|| name.contains("__").then(unescaped)?);
        self.reader.visit(field.map_or(self.place.map(|map| map.get(name)), |it| it.place));
        match (field, self.fields.hidden) {
            (None, Some(what)) => Err(self.reader.miss(what)),
            _ => Ok(field),
        }
    }

    fn find(&self, key: &dyn Val) -> Result<Box<dyn Val + 'v>, ExecutionError> {
        let name = name_in(key);
        self.reader.show(self.field(name)?.ok_or_else(|| ExecutionError::no_such_key(name))?)
    }

    /// For what depends on all fields, and has no way to fail.
    fn whole(&self) -> &'v Fields<'a> {
        if self.fields.hidden.is_some() {
            self.reader.trail().tainted = self.fields.hidden;
        }
        self.fields
    }
}

impl Val for MapView<'_, '_> {
    indexed!(MAP);

    fn as_container(&self) -> Option<&dyn Container> {
        Some(self)
    }

    fn as_iterable<'b, 'w>(&'b self) -> Option<&'b (dyn Iterable + 'w)>
    where
        Self: 'w,
    {
        let keys = self.whole().known.keys();
        let boxed = keys.map(|key| Box::new(CelString::from(&**key)) as Box<dyn Val>);
        self.keys.get_or_init(|| boxed.collect::<Vec<_>>().into()).as_iterable()
    }

    fn as_sizer(&self) -> Option<&dyn Sizer> {
        Some(self)
    }

    fn as_zeroer(&self) -> Option<&dyn Zeroer> {
        Some(self)
    }

    fn equals(&self, other: &dyn Val) -> bool {
        let (Some(size), Some(theirs)) = (other.as_sizer(), other.as_indexer()) else {
            return false;
        };
        let is_alike = |(key, own): (&std::borrow::Cow<str>, _)| match (
            self.reader.read(own),
            theirs.get(&CelString::from(&**key)),
        ) {
            (Ok(own), Ok(theirs)) => are_equal(&*own, &*theirs),
            _ => {
                let mut trail = self.reader.trail();
                trail.tainted = trail.tainted.or(trail.missed);
                false
            }
        };
        other.get_type().kind() == MAP.kind()
            && size.size() == self.size()
            && self.fields.known.iter().all(is_alike)
    }
}

impl Container for MapView<'_, '_> {
    fn contains(&self, key: &dyn Val) -> Result<bool, ExecutionError> {
        Ok(self.field(name_in(key))?.is_some())
    }
}

impl Sizer for MapView<'_, '_> {
    fn size(&self) -> CelInt {
        CelInt::from(self.whole().known.len() as i64)
    }
}

impl Zeroer for MapView<'_, '_> {
    fn is_zero_value(&self) -> bool {
        self.whole().known.is_empty()
    }
}

#[derive(Clone, Debug)]
struct ListView<'v, 'a> {
    shown: CelList<'v>,
    data: &'v Data<'a>,
    reader: InputAccess<'v, 'a>,
}

impl<'v> ListView<'v, '_> {
    fn find(&self, index: &dyn Val) -> Result<Box<dyn Val + 'v>, ExecutionError> {
        let position =
            index.downcast_ref::<CelInt>().and_then(|it| usize::try_from(*it.inner()).ok());
        self.reader.visit(position.and_then(|it| self.data.items().get(it)?.place));
        Ok(Indexer::get(&self.shown, index)?.into_owned())
    }

    /// For what looks at all items, and blames none.
    fn whole(&self) -> &CelList<'v> {
        let places = self.data.items().iter().filter_map(|item| item.place);
        self.reader.trail().scalars.extend(places.filter(|place| !place.text().is_empty()));
        &self.shown
    }
}

impl Val for ListView<'_, '_> {
    indexed!(LIST);

    fn as_adder<'b, 'w>(&'b self) -> Option<&'b (dyn Adder + 'w)>
    where
        Self: 'w,
    {
        self.whole().as_adder()
    }

    fn as_container(&self) -> Option<&dyn Container> {
        self.whole().as_container()
    }

    fn as_iterable<'b, 'w>(&'b self) -> Option<&'b (dyn Iterable + 'w)>
    where
        Self: 'w,
    {
        Some(self)
    }

    fn as_sizer(&self) -> Option<&dyn Sizer> {
        self.shown.as_sizer()
    }

    fn as_zeroer(&self) -> Option<&dyn Zeroer> {
        self.shown.as_zeroer()
    }

    fn equals(&self, other: &dyn Val) -> bool {
        let (own, theirs) = (self.whole().inner(), items(other));
        let is_among = |own: &dyn Val| theirs.iter().any(|it| are_equal(own, *it));
        other.get_type().kind() == LIST.kind()
            && own.len() == theirs.len()
            && match self.data.content {
                Content::Set(_) => own.iter().all(|own| is_among(&**own)),
                _ => own.iter().zip(&theirs).all(|(own, theirs)| are_equal(&**own, *theirs)),
            }
    }
}

impl Iterable for ListView<'_, '_> {
    fn iter<'b, 'w>(&'b self) -> Box<dyn traits::Iterator<'b, 'w> + 'b>
    where
        Self: 'w,
    {
        Box::new(Steps { list: self, next: 0 })
    }
}

struct Steps<'b, 'v, 'a> {
    list: &'b ListView<'v, 'a>,
    next: usize,
}

impl<'b, 'w, 'v: 'w> traits::Iterator<'b, 'w> for Steps<'b, 'v, '_> {
    fn next(&mut self) -> Option<&'b (dyn Val + 'w)> {
        let ListView { shown, data, reader } = self.list;
        let item = shown.inner().get(self.next)?;
        reader.visit(data.items()[self.next].place);
        self.next += 1;
        Some(&**item)
    }
}
