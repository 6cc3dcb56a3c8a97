//! What a chart's templates do under any values, found by reading every branch once.
//!
//! The reader runs the templates on [`Shape`]s, which stand for whatever a value may be. It errs
//! one way only: what it cannot follow counts as read, and is never evidence of a slip.

mod conditions;
mod constants;
mod control;
mod documented;
mod embedded;
mod expression;
mod fields;
mod frame;
mod functions;
mod helpers;
mod keys;
mod mentions;
mod reader;
mod retired;
mod script;
mod shape;
mod syntax;
#[cfg(test)]
mod tests;
mod uses;

use std::sync::Arc;

use helm::Instance;
pub use helpers::{Helper, Helpers};
pub use keys::{KeyId, Keys, Written, has_anchor, is_anchor};
pub use mentions::Mention;
pub use reader::{Parsed, read, read_with_uses};
use rustc_hash::{FxHashMap, FxHashSet};
pub use script::{Script, function_of, lone_operand};
use source::{Extent, SourceFile, Span};
pub use uses::{Meaning, Use, called_names};
use value::{Map, Value};

/// To leave out one or two maps of globals is a slip.
const MANY_GLOBALS: usize = 3;

pub struct Reading<'a> {
    /// The release with every subchart on.
    pub root: &'a Instance<'a>,
    /// The values from `-f` and `--set`.
    pub given: &'a Map<'a>,
    pub keys: Keys<'a>,
    pub helpers: Helpers<'a>,
    /// The calls of helpers by a literal name in the user's own templates.
    pub mentions: Vec<Mention<'a>>,
    pub seen: Seen<'a>,
    /// The user's own template files.
    pub scripts: Vec<Script<'a>>,
}

impl Seen<'_> {
    /// Whether a template calls this helper, or puts together a name that may be its.
    pub fn may_call(&self, name: &[u8]) -> bool {
        let mut computed = self.computed_names.iter();
        self.called.contains(name)
            || computed.any(|(start, end)| name.starts_with(start) && name.ends_with(end))
    }
}

impl<'a> Reading<'a> {
    /// The chart whose values are at `scope`.
    pub fn instance(&self, scope: KeyId) -> &'a Instance<'a> {
        let names = self.keys.names(Keys::TOP, scope).into_iter();
        names.fold(self.root, |instance, name| instance.child(name.as_bytes()).unwrap_or(instance))
    }

    /// Whether the user's own values have the key, or a list that it may be in.
    pub fn is_given(&self, key: KeyId) -> bool {
        let mut names = self.keys.names(Keys::TOP, key).into_iter().take_while(|name| *name != "*");
        names.try_fold(Value::from(self.given), |value, name| value.as_map()?.get(name)).is_some()
    }

    /// The map that an operand reads through, if the chart knows nothing of it.
    pub fn absent_map(&self, misread: &Misread) -> Option<KeyId> {
        let Holder::Setting(holder) = misread.holder else { return None };
        let (keys, key) = (&self.keys, self.keys.find(holder, misread.field_name())?);
        let is_optional = keys[key].is_known() || keys[key].is_tested || keys.is_open(key);
        (keys.lists_entries(holder) && !is_optional && !self.is_given(key)).then_some(key)
    }

    /// Whether the chart reads through so many globals that it lacks, that it is written to be a
    /// part of another.
    pub fn counts_on_parent(&self) -> bool {
        let keys = &self.keys;
        let absent = self.seen.misreads.iter().filter(|it| it.is_fatal).filter_map(|misread| {
            let Holder::Setting(holder) = misread.holder else { return None };
            keys.find(holder, misread.field_name()).filter(|&key| self.is_absent_global(key))
        });
        absent.collect::<FxHashSet<KeyId>>().len() >= MANY_GLOBALS
    }

    pub fn is_absent_global(&self, key: KeyId) -> bool {
        !self.keys[key].is_declared() && self.keys.ancestry(key).any(|it| it == Keys::GLOBAL)
    }

    /// Whether the operand is read only on the way to a `fail`.
    pub fn is_refusal(&self, site: Site<'a>) -> bool {
        self.seen.refusals.iter().any(|refusal| refusal.contains(site))
    }

    /// Whether the operand serves several components, and the values of some have what it reads.
    pub fn serves_others(&self, site: Site<'a>) -> bool {
        let mut reads = self.seen.reads.iter();
        reads.any(|&(key, other)| other == site && self.keys[key].is_declared())
    }

    /// Whether `key` belongs to a feature whose `switch` the chart does not tell of either.
    pub fn is_hidden_feature(&self, key: KeyId, switch: Option<KeyId>) -> bool {
        switch.is_some_and(|switch| {
            let mut holders = self.keys.ancestry(key).skip(1).map(Some);
            switch != key
                && !self.keys[switch].is_known()
                && !self.is_given(switch)
                && holders.any(|holder| holder == self.keys[switch].parent)
        })
    }
}

/// What the reader saw on its way. Sites lie in the user's own charts.
#[derive(Default)]
pub struct Seen<'a> {
    /// The operands that give a setting, in order.
    pub reads: Vec<(KeyId, Site<'a>)>,
    /// The conditions of branches that do nothing but `fail`, with those branches' calls.
    pub refusals: Vec<Site<'a>>,
    /// An absent key and one that a template takes in its place, as an old name and the new one.
    pub stand_ins: FxHashSet<(KeyId, KeyId)>,
    pub holes: FxHashMap<KeyId, Vec<Hole<'a>>>,
    pub misreads: Vec<Misread<'a>>,
    pub fixed_conditions: Vec<FixedCondition<'a>>,
    /// Comparisons of a key with a string, in conditions.
    pub comparisons: Vec<(KeyId, &'a [u8], Site<'a>)>,
    /// Calls of helpers that nothing defines.
    pub failed_calls: Vec<(&'a [u8], Site<'a>)>,
    /// The helpers that some template reaches.
    pub called: FxHashSet<&'a [u8]>,
    /// How the computed names of helpers start and end.
    pub computed_names: Vec<(&'a [u8], &'a [u8])>,
    /// The helpers that texts given to `tpl` define.
    pub embedded_helpers: FxHashSet<&'a [u8]>,
    /// A template does not parse, or the reader hit a limit, so any key may be read.
    pub is_partial: bool,
    /// What each name stands for, if that was asked.
    pub uses: Option<Vec<Use<'a>>>,
    /// Where the reader hit its limit.
    pub stopped_at: Option<Site<'a>>,
}

/// A key that no values.yaml has goes into the output, with no default.
pub struct Hole<'a> {
    pub site: Site<'a>,
    /// Whether the default values lead there.
    pub is_reached: bool,
    /// A key that no values.yaml has, and that must be set to get there.
    pub switch: Option<KeyId>,
}

/// An operand asks for a field that its holder cannot have.
pub struct Misread<'a> {
    pub site: Site<'a>,
    /// The name of the field, within the operand.
    pub field: Extent,
    pub holder: Holder,
    /// Whether Helm stops there, as opposed to reading nil.
    pub is_fatal: bool,
    /// The call of the helper that it is in.
    pub caller: Option<Site<'a>>,
    /// As [`Hole::switch`].
    pub switch: Option<KeyId>,
}

impl<'a> Misread<'a> {
    pub fn field_name(&self) -> &'a str {
        self.site.text_at(self.field)
    }

    /// In a third party's helper, the user can only mend the call.
    pub fn own_site(&self) -> Site<'a> {
        self.caller.filter(|_| !self.site.is_own()).unwrap_or(self.site)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holder {
    /// The dot of a template file.
    Root,
    Release,
    Setting(KeyId),
    /// What `dict` made.
    Dict,
    /// A string, a number or a boolean.
    Scalar,
}

/// A condition that comes out the same whatever the values are.
pub struct FixedCondition<'a> {
    pub site: Site<'a>,
    pub outcome: bool,
    pub cause: Cause<'a>,
}

#[derive(Clone, Copy)]
pub enum Cause<'a> {
    /// It repeats this earlier condition of its `else if` chain.
    Repeats(Site<'a>),
    /// This guard around it has settled the matter for the key.
    Settled(KeyId, Site<'a>),
    /// It tests text that is never empty, such as this.
    Text(&'a [u8]),
    /// `default true` hides the key.
    DefaultTrue(KeyId),
    /// It compares with the first text, where only the second can come.
    Mismatch(&'a [u8], &'a [u8]),
}

/// Whether the action that a template's text ends in starts with this function.
pub fn is_in_call_of(function: &str, text: &[u8]) -> bool {
    let action = memchr::memmem::rfind(text, b"{{").map_or(&[][..], |at| &text[at + 2..]);
    let call = memchr::memmem::find(action, b":=").map_or(action, |at| &action[at..]);
    let starts = |text: &[u8]| {
        text.split(|it| !it.is_ascii_alphanumeric()).find(|it| !it.is_empty())
            == Some(function.as_bytes())
    };
    starts(action) || starts(call)
}

/// The text of a template.
pub struct Unit<'a> {
    text: &'a [u8],
    home: Home<'a>,
    is_own: bool,
}

#[derive(Clone, Copy)]
enum Home<'a> {
    File(&'a Arc<SourceFile>),
    /// A string in a values.yaml.
    Scalar(Written<'a>),
}

#[derive(Clone, Copy)]
pub struct Site<'a> {
    unit: &'a Unit<'a>,
    pub extent: Extent,
}

impl PartialEq for Site<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.contains(*other) && other.contains(*self)
    }
}

impl<'a> Site<'a> {
    pub fn span(self) -> Span {
        match self.unit.home {
            Home::File(file) => Span::new(file, self.extent.range()),
            Home::Scalar(written) => written.span_of(written.node.range_of(self.extent.range())),
        }
        .first_line()
    }

    pub fn is_own(self) -> bool {
        self.unit.is_own
    }

    /// Whether it lies in a value, which may be meant for another program's templates.
    pub fn is_in_value(self) -> bool {
        matches!(self.unit.home, Home::Scalar(_))
    }

    pub fn is_in_notes(self) -> bool {
        matches!(self.unit.home, Home::File(file) if file.path.ends_with("NOTES.txt"))
    }

    pub fn text(self) -> &'a str {
        self.text_at(self.extent)
    }

    /// The plain text on its line, up to the action that it is in.
    pub fn text_before(self) -> &'a str {
        let text = &self.unit.text[..self.extent.start as usize];
        let line = &text[memchr::memrchr(b'\n', text).map_or(0, |at| at + 1)..];
        let end = memchr::memchr(b'{', line).unwrap_or(0);
        std::str::from_utf8(&line[..end]).unwrap_or_default()
    }

    pub fn is_in_call_of(self, function: &str) -> bool {
        is_in_call_of(function, &self.unit.text[..self.extent.start as usize])
    }

    /// The text on its line, before it and after it.
    pub fn surroundings(self) -> (&'a [u8], &'a [u8]) {
        let (before, after) = (
            &self.unit.text[..self.extent.start as usize],
            &self.unit.text[self.extent.end as usize..],
        );
        let start = memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
        (&before[start..], &after[..memchr::memchr(b'\n', after).unwrap_or(after.len())])
    }

    /// Whether it is the value of a `with` whose block begins with the field `name`.
    pub fn opens_field(self, name: &str) -> bool {
        let after = &self.unit.text[self.extent.end as usize..];
        let block = memchr::memmem::find(after, b"}}").map(|at| after[at + 2..].trim_ascii_start());
        let rest = block.and_then(|it| it.strip_prefix(name.as_bytes()));
        self.is_in_call_of("with") && rest.is_some_and(|it| it.starts_with(b":"))
    }

    /// Another part of the same template.
    pub fn text_at(self, extent: Extent) -> &'a str {
        std::str::from_utf8(&self.unit.text[extent.range()]).unwrap_or_default()
    }

    pub fn contains(self, inner: Self) -> bool {
        std::ptr::eq(self.unit.text, inner.unit.text)
            && self.extent.start <= inner.extent.start
            && inner.extent.end <= self.extent.end
    }
}
