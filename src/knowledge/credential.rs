//! The names under which people keep passwords and their kin.

const CREDENTIALS: &[&str] = &[
    "accesskey",
    "apikey",
    "credential",
    "credentials",
    "pass",
    "passphrase",
    "passwd",
    "password",
    "passwords",
    "privatekey",
    "pwd",
    "secret",
    "secretkey",
    "token",
];

/// The words that make the `key` after them a credential.
const KINDS_OF_KEY: &[&str] =
    &["access", "api", "encryption", "jwt", "license", "master", "private", "secret", "signing"];

const KINDS_OF_SECRET: &[&str] =
    &["api", "app", "client", "cookie", "jwt", "session", "shared", "signing", "webhook"];

/// Last words that say where a credential is, or how it is used.
const POINTERS: &[&str] = &[
    "annotations",
    "create",
    "dir",
    "enabled",
    "file",
    "labels",
    "mode",
    "name",
    "namespace",
    "path",
    "ref",
    "type",
];

/// Last words that say what Kubernetes is to do, which is no secret. They are few, as any word
/// that is not here hides its value.
const PUBLIC: &[&str] = &[
    "add",
    "app",
    "class",
    "cpu",
    "drop",
    "effect",
    "group",
    "groups",
    "image",
    "kind",
    "memory",
    "mode",
    "modes",
    "name",
    "namespace",
    "operator",
    "policy",
    "port",
    "protocol",
    "registry",
    "repository",
    "resources",
    "schedule",
    "scheme",
    "size",
    "storage",
    "tag",
    "type",
    "verbs",
    "version",
];

/// The words of `DB_PASSWORD`, `db-password` or `dbPassword`, in lower case.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut follows_lower = false;
    for letter in name.chars() {
        if follows_lower && letter.is_uppercase() {
            spaced.push(' ');
        }
        follows_lower = letter.is_lowercase();
        spaced.extend(letter.to_lowercase());
    }
    spaced
        .split(|letter: char| !letter.is_alphabetic())
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

/// Rules out most names before they are cut into words.
fn has_any(name: &str, parts: &[&str]) -> bool {
    let lower = name.to_ascii_lowercase();
    parts.iter().any(|part| lower.contains(part))
}

fn is_credential(word: &str) -> bool {
    CREDENTIALS.contains(&word) || word.ends_with("password")
}

/// Whether the name ends as that of a credential does.
pub fn surely_holds_one(name: &str) -> bool {
    match &words(name)[..] {
        [.., kind, last] if last == "key" => KINDS_OF_KEY.contains(&&**kind),
        // Any other may be the name of a Secret.
        [.., kind, last] if last == "secret" => KINDS_OF_SECRET.contains(&&**kind),
        // etcd calls the name of a cluster its token.
        [.., kind, last] if last == "token" => kind != "cluster",
        [.., kind, last] if last == "pass" => kind != "proxy",
        [.., last] => is_credential(last) && last != "pwd" && last != "credentials",
        [] => false,
    }
}

/// Whether a value under this name, however deep, had better not be shown.
pub fn may_hold_one(name: &str) -> bool {
    if name.eq_ignore_ascii_case("authorization") {
        return true;
    }
    if !has_any(name, &["pass", "pwd", "secret", "token", "key", "credential", "dsn", "salt"]) {
        return false;
    }
    let words = words(name);
    let is_hint =
        |word: &String| is_credential(word) || ["secrets", "dsn", "salt"].contains(&&**word);
    words.iter().any(is_hint) || surely_holds_one(name) || name.ends_with(".key")
}

/// Whether the name is that of a reference or a switch, such as `existingSecret` or `passwordFile`.
pub fn only_points_at_one(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    let letters = lower.trim_end_matches(|letter: char| !letter.is_alphabetic());
    if !POINTERS.iter().any(|pointer| letters.ends_with(pointer)) && !lower.contains("existing") {
        return false;
    }
    let words = words(name);
    words.iter().any(|word| word == "existing")
        || words.last().is_some_and(|last| POINTERS.contains(&&**last))
}

pub fn is_public(name: &str) -> bool {
    name.ends_with("mountPath") || words(name).last().is_some_and(|last| PUBLIC.contains(&&**last))
}

/// A URL with a password, or a private key.
pub fn has_password_inside(text: &str) -> bool {
    let link = text.contains('@').then(|| text.split_once("://")).flatten();
    let authority = link.and_then(|(_, rest)| rest.split(['/', ' ', '\n']).next());
    let password = authority.and_then(|authority| authority.rsplit_once('@')?.0.split_once(':'));
    password.is_some_and(|(_, password)| !password.starts_with(['$', '{']))
        || text.contains("PRIVATE KEY-----")
}

#[test]
fn names_are_read_word_by_word() {
    for name in ["DB_PASSWORD", "PGPASSWORD", "apiKey", "AWS_SECRET_ACCESS_KEY", "smtp-pass"] {
        assert!(surely_holds_one(name), "{name}");
    }
    for name in ["PASSWORD_FILE", "TOKEN_TTL", "BYPASS", "SORT_KEY", "PWD", "proxy_pass"] {
        assert!(!surely_holds_one(name), "{name}");
    }
    assert!(may_hold_one("passwordHash") && only_points_at_one("existingSecret"));
}
