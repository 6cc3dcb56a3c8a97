//! The functions that a template may name.

use rustc_hash::FxHashMap;
use value::Marks;

use super::function::Function;

/// These put their arguments into their result whole, so they can work on unknown ones.
const KEEP_UNKNOWN: &[&str] = &[
    "append", "cat", "dict", "indent", "list", "nindent", "prepend", "print", "printf", "quote",
    "set", "squote", "toString", "toYaml", "trim", "tuple",
];

/// These cut text into new values, which then need the call as their origin.
const PARSE: &[&str] = &[
    "fromJson",
    "fromJsonArray",
    "fromYaml",
    "fromYamlArray",
    "keys",
    "regexFindAll",
    "regexSplit",
    "split",
    "splitList",
    "urlParse",
];

/// These change nothing and cost little, so they may run where Go would skip them.
const HARMLESS: &[&str] = &[
    "coalesce",
    "contains",
    "default",
    "dig",
    "empty",
    "eq",
    "float64",
    "ge",
    "get",
    "gt",
    "has",
    "hasKey",
    "hasPrefix",
    "hasSuffix",
    "index",
    "int",
    "int64",
    "kindIs",
    "le",
    "len",
    "list",
    "lower",
    "lt",
    "ne",
    "not",
    "toString",
    "typeIs",
    "upper",
];

/// These take no longer for a large argument than for a small one.
const QUICK: &[&str] = &[
    "coalesce", "default", "dict", "empty", "first", "get", "hasKey", "index", "kindIs", "last",
    "len", "list", "not", "required", "set", "ternary", "typeIs", "unset",
];

#[derive(Clone, Copy)]
pub enum Callee {
    And,
    Or,
    /// Runs a named template, and gives its output.
    Include,
    /// Runs a string as a template, and gives its output.
    Expand,
    Plain(&'static Function, Traits),
}

#[derive(Clone, Copy)]
pub struct Traits {
    pub marks: Marks,
    pub keeps_unknown: bool,
    pub parses: bool,
    /// Its last argument decides which value it gives.
    pub chooses: bool,
    pub is_harmless: bool,
    pub is_quick: bool,
}

impl Callee {
    pub fn name(self) -> &'static str {
        match self {
            Self::And => "and",
            Self::Or => "or",
            Self::Include => "include",
            Self::Expand => "tpl",
            Self::Plain(function, _) => function.name,
        }
    }
}

pub struct Library(FxHashMap<&'static [u8], Callee>);

impl Library {
    /// Go's and Sprig's functions, `include` and `tpl`.
    pub fn standard() -> Self {
        let mut library = Self(FxHashMap::with_capacity_and_hasher(256, rustc_hash::FxBuildHasher));
        let special = [Callee::And, Callee::Or, Callee::Include, Callee::Expand];
        library.0.extend(special.map(|callee| (callee.name().as_bytes(), callee)));
        super::functions::all().for_each(|function| library.add(function, Marks::NONE));
        library
    }

    /// Adds or replaces a function, whose results get `marks`.
    pub fn add(&mut self, function: &'static Function, marks: Marks) {
        let traits = Traits {
            marks: if function.is_random { marks | Marks::RANDOM } else { marks },
            keeps_unknown: KEEP_UNKNOWN.contains(&function.name),
            chooses: matches!(function.name, "default" | "ternary"),
            parses: PARSE.contains(&function.name),
            is_harmless: HARMLESS.contains(&function.name),
            is_quick: QUICK.contains(&function.name),
        };
        self.0.insert(function.name.as_bytes(), Callee::Plain(function, traits));
    }

    pub fn get(&self, name: &[u8]) -> Option<Callee> {
        self.0.get(name).copied()
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.0.values().map(|callee| callee.name())
    }
}
