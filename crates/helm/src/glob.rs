//! The two pattern dialects that Helm uses.

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    /// Go's `filepath.Match`, for `.helmignore` and `--show-only`.
    Path,
    /// That of `.Files.Glob`, which also has `**` and `{a,b}`.
    Files,
}

const MAX_ALTERNATIVES: usize = 1000;

#[derive(Clone)]
enum Token {
    Character(char),
    Class { negated: bool, ranges: Vec<(char, char)> },
    Star { crosses_folders: bool },
}

pub struct Glob(Vec<Vec<Token>>);

impl Glob {
    /// `None` when the pattern is malformed.
    pub fn new(pattern: &str, dialect: Dialect) -> Option<Self> {
        let characters: Vec<char> = pattern.chars().collect();
        alternatives(&mut characters.as_slice(), dialect, 0).map(Self)
    }

    pub fn matches(&self, path: &str) -> bool {
        self.0.iter().any(|tokens| matches(tokens, path))
    }
}

/// Reads up to the end, or inside braces up to `,` or `}`.
fn alternatives(rest: &mut &[char], dialect: Dialect, depth: usize) -> Option<Vec<Vec<Token>>> {
    let mut all = vec![Vec::new()];
    while let Some(&character) = rest.first().filter(|c| depth == 0 || !matches!(c, ',' | '}')) {
        *rest = &rest[1..];
        let token = match character {
            '\\' => Token::Character(*rest.split_off_first()?),
            '?' => Token::Class { negated: true, ranges: vec![('/', '/')] },
            '*' => Token::Star {
                crosses_folders: dialect == Dialect::Files && rest.first() == Some(&'*'),
            },
            '[' => class(rest, dialect)?,
            '{' if dialect == Dialect::Files && depth < 16 => {
                let mut choices = alternatives(rest, dialect, depth + 1)?;
                while rest.split_off_first() == Some(&',') {
                    choices.extend(alternatives(rest, dialect, depth + 1)?);
                }
                if all.len() * choices.len() > MAX_ALTERNATIVES {
                    return None;
                }
                all = all
                    .iter()
                    .flat_map(|head| choices.iter().map(move |tail| [&head[..], tail].concat()))
                    .collect();
                continue;
            }
            _ => Token::Character(character),
        };
        all.iter_mut().for_each(|tokens| tokens.push(token.clone()));
    }
    Some(all)
}

fn class(rest: &mut &[char], dialect: Dialect) -> Option<Token> {
    let negated = rest.first() == Some(if dialect == Dialect::Path { &'^' } else { &'!' });
    *rest = &rest[usize::from(negated)..];
    let member = |rest: &mut &[char]| match rest.split_off_first()? {
        '\\' => rest.split_off_first().copied(),
        ']' => None,
        other => Some(*other),
    };
    let mut ranges = Vec::new();
    while ranges.is_empty() || *rest.first()? != ']' {
        let low = member(rest)?;
        let high = if rest.first() == Some(&'-') {
            rest.split_off_first().and_then(|_| member(rest))?
        } else {
            low
        };
        ranges.push((low, high));
    }
    *rest = &rest[1..];
    Some(Token::Class { negated, ranges })
}

/// Tracks every token that the path so far can have reached, so no pattern is slow.
fn matches(tokens: &[Token], path: &str) -> bool {
    if matches!(tokens.last(), Some(Token::Character(last)) if !path.ends_with(*last)) {
        return false;
    }
    let skip_stars = |reached: &mut [bool]| {
        for (index, token) in tokens.iter().enumerate() {
            reached[index + 1] |= reached[index] && matches!(token, Token::Star { .. });
        }
    };
    let mut reached = vec![false; tokens.len() + 1];
    reached[0] = true;
    skip_stars(&mut reached);
    for character in path.chars() {
        reached[tokens.len()] = false;
        for (index, token) in tokens.iter().enumerate().rev() {
            let (stays, advances) = match token {
                Token::Character(wanted) => (false, *wanted == character),
                Token::Class { negated, ranges } => (
                    false,
                    ranges.iter().any(|&(low, high)| (low..=high).contains(&character)) != *negated,
                ),
                Token::Star { crosses_folders } => (*crosses_folders || character != '/', false),
            };
            reached[index + 1] |= reached[index] && advances;
            reached[index] &= stays;
        }
        skip_stars(&mut reached);
    }
    reached[tokens.len()]
}

#[test]
fn only_a_double_star_crosses_folders() {
    let matches = |pattern, path| Glob::new(pattern, Dialect::Files).unwrap().matches(path);
    assert!(matches("files/*.{sh,c[a-z]nf}", "files/a.conf"));
    assert!(!matches("files/*.sh", "files/a/b.sh"));
    assert!(matches("files/**.sh", "files/a/b.sh"));
    assert!(Glob::new("[a", Dialect::Path).is_none());
}
