//! What a rule knows of the right answer. `fix` finds the edit, and proves it.

use source::suggest::{distance, nearest};

/// A name of this length is still beyond doubt with two keystrokes wrong.
const LONG_NAME: usize = 12;

#[derive(Clone, Debug, PartialEq)]
pub enum Remedy {
    /// A word of the marked text should be another.
    Word(Slip),
    /// The same, for the name of an object, which a chart may build in another way.
    Name(Slip),
    /// Each read of the `wrong` fields should be of the `meant` ones.
    Fields {
        wrong: Vec<String>,
        meant: Vec<String>,
        is_sure: bool,
    },
    /// The object needs another API version than this.
    ApiVersion(String),
    /// The marked key is written as an older API version had it.
    FormerField,
    /// The marked key belongs under this one, or with `""` at the top. If `is_inner`, that is a
    /// key of the map which holds it now.
    Level {
        home: String,
        is_inner: bool,
    },
    Quote,
    Unquote,
    /// A value lacks `b64enc`.
    Encode,
    /// A map or a list belongs here, so a value may lack `toYaml`.
    Serialize,
    /// The range that `kubeVersion` should have.
    KubeVersion(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Slip {
    pub wrong: String,
    pub meant: String,
    /// False for a guess at intent.
    pub is_sure: bool,
}

impl Slip {
    /// It is sure if the two are a keystroke apart, and not in a number, as siblings are.
    pub fn new(wrong: &str, meant: &str) -> Self {
        let digits = |name: &str| name.matches(char::is_numeric).collect::<String>();
        let is_sure = distance(wrong, meant) <= 1 + usize::from(wrong.len() >= LONG_NAME)
            && digits(wrong) == digits(meant);
        Self { wrong: wrong.to_owned(), meant: meant.to_owned(), is_sure }
    }

    /// For the one candidate that is nearest to `wrong`. Of two, none is right.
    pub fn among<'c>(wrong: &str, candidates: impl IntoIterator<Item = &'c str>) -> Option<Self> {
        let candidates: Vec<&str> = candidates.into_iter().collect();
        let meant = nearest(wrong, candidates.iter().copied())?;
        let rival = nearest(wrong, candidates.into_iter().filter(|it| *it != meant));
        let is_alone = rival.is_none_or(|it| distance(wrong, it) > distance(wrong, meant));
        is_alone.then(|| Self::new(wrong, meant))
    }
}

impl Remedy {
    pub fn word(wrong: &str, meant: &str) -> Self {
        Self::Word(Slip::new(wrong, meant))
    }

    pub fn guess(wrong: &str, meant: &str) -> Self {
        Self::Word(Slip { is_sure: false, ..Slip::new(wrong, meant) })
    }

    pub fn slip<'c>(wrong: &str, candidates: impl IntoIterator<Item = &'c str>) -> Option<Self> {
        Slip::among(wrong, candidates).map(Self::Word)
    }

    /// For a key that had another name, or for which `meant` now stands, as in `service.name`.
    pub fn former(key: &str, meant: &str) -> Self {
        match meant.contains('.') || key == "backend" {
            true => Self::FormerField,
            false => Self::Word(Slip { is_sure: true, ..Slip::new(key, meant) }),
        }
    }

    pub fn fields(wrong: &[&str], meant: &[&str], is_sure: bool) -> Self {
        let [wrong, meant] = [wrong, meant].map(|it| it.iter().map(|it| it.to_string()).collect());
        Self::Fields { wrong, meant, is_sure }
    }

    /// For a key in the map at `here` that belongs in the one at `home`. Both are dotted paths.
    pub fn level(here: &str, home: &str) -> Self {
        let (above, last) = home.rsplit_once('.').unwrap_or(("", home));
        let is_inner = above == here && !last.is_empty() && !last.ends_with("[]");
        Self::Level { home: last.trim_end_matches("[]").to_owned(), is_inner }
    }
}

#[test]
fn only_one_close_match_is_an_answer() {
    let answer = |wrong, all: &[&'static str]| {
        Slip::among(wrong, all.iter().copied()).map(|it| (it.meant, it.is_sure))
    };
    assert_eq!(answer("lables", &["name", "labels"]), Some(("labels".into(), true)));
    assert_eq!(answer("minReplicas", &["maxReplicas"]), Some(("maxReplicas".into(), false)));
    assert_eq!(answer("web-c", &["web-a", "web-b"]), None);
}
