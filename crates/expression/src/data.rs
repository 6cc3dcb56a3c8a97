//! What an expression reads: YAML as a server would hold it, with the place of each value.

use std::borrow::Cow;
use std::collections::BTreeMap;

use yaml::{Kind, Node};

/// Stands for the text that a failed action hides.
pub const NOT_RENDERED: &str = "a value that could not be rendered";

#[derive(Clone, Debug)]
pub struct Data<'a> {
    /// Where it is written. For a default, that is an absent node.
    pub place: Option<Node<'a>>,
    pub content: Content<'a>,
}

#[derive(Clone, Debug)]
pub enum Content<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Double(f64),
    Text(Cow<'a, str>),
    Bytes(Vec<u8>),
    /// In nanoseconds.
    Duration(i64),
    Time(jiff::Timestamp),
    List(Vec<Data<'a>>),
    /// A list that equals another of the same items in any order.
    Set(Vec<Data<'a>>),
    Map(Fields<'a>),
    Optional(Option<Box<Data<'a>>>),
    /// It cannot be known offline. The text names it, such as "`request.userInfo`".
    Unknown(&'static str),
}

#[derive(Clone, Debug, Default)]
pub struct Fields<'a> {
    pub known: BTreeMap<Cow<'a, str>, Data<'a>>,
    /// Set if there may be more, to the name of what is unknown.
    pub hidden: Option<&'static str>,
}

impl<'a> From<Content<'a>> for Data<'a> {
    fn from(content: Content<'a>) -> Self {
        Self { place: None, content }
    }
}

impl<'a> Content<'a> {
    pub fn text(text: impl Into<Cow<'a, str>>) -> Self {
        Self::Text(text.into())
    }

    pub fn map(fields: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        let known = fields.into_iter().map(|(key, value)| (key.into(), value.into())).collect();
        Self::Map(Fields { known, hidden: None })
    }
}

impl<'a> Data<'a> {
    /// A node as it is written.
    pub fn of(node: Node<'a>) -> Self {
        Self::with(node, |_, child| Some(Self::of(child)))
    }

    /// A node, with what `child` makes of each item or field. An item's key is empty.
    pub fn with(node: Node<'a>, mut child: impl FnMut(&'a str, Node<'a>) -> Option<Self>) -> Self {
        let content = match node.kind() {
            Kind::Map => {
                let fields = node.entries().map(|(key, it)| Some((key.into(), child(key, it)?)));
                let known = fields.flatten().collect();
                Content::Map(Fields { known, hidden: node.is_unknown().then_some(NOT_RENDERED) })
            }
            _ if node.is_unknown() => Content::Unknown(NOT_RENDERED),
            Kind::List => Content::List(node.items().filter_map(|it| child("", it)).collect()),
            Kind::Absent | Kind::Null => Content::Null,
            Kind::Bool(truth) => Content::Bool(truth),
            Kind::Int(number) => Content::Int(number),
            Kind::Float(number) => node.as_int().map_or(Content::Double(number), Content::Int),
            Kind::String => Content::text(node.text()),
        };
        Self { place: Some(node), content }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        if let Content::Map(fields) = &self.content { fields.known.get(key) } else { None }
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        if let Content::Map(fields) = &mut self.content { fields.known.get_mut(key) } else { None }
    }

    pub fn items(&self) -> &[Self] {
        if let Content::List(items) | Content::Set(items) = &self.content { items } else { &[] }
    }

    /// Gives a map a field that is not written in it, or replaces one.
    pub fn set(&mut self, key: &'a str, value: impl Into<Self>) {
        if let Content::Map(fields) = &mut self.content {
            let mut value = value.into();
            value.move_to(self.place.map(|map| map.get(key)));
            fields.known.insert(key.into(), value);
        }
    }

    /// Fills in a field, unless it is there or may be hidden.
    pub fn set_default(&mut self, key: &'a str, value: impl Into<Self>) {
        let is_open = |fields: &Fields| fields.hidden.is_none() && !fields.known.contains_key(key);
        if matches!(&self.content, Content::Map(fields) if is_open(fields)) {
            self.set(key, value);
        }
    }

    fn move_to(&mut self, place: Option<Node<'a>>) {
        self.place = place;
        match &mut self.content {
            Content::List(items) | Content::Set(items) => {
                items.iter_mut().for_each(|item| item.move_to(place));
            }
            Content::Map(fields) => fields.known.values_mut().for_each(|it| it.move_to(place)),
            _ => {}
        }
    }
}
