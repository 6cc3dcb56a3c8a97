//! Finds what looks like a network address in free text.

use std::ops::Range;

use memchr::memmem;

/// Why a word is taken for a host, the weakest reason first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clue {
    /// Only its dots, as in `db-0.db` or `db.shop.svc`.
    Shape,
    /// It is followed by `:` and a number.
    Port,
    /// It is the value of something called a host, a server or the like.
    Key,
    Url,
}

#[derive(Clone, Debug)]
pub struct Address {
    /// It may hold a variable that a shell fills in.
    pub host: Range<usize>,
    pub port: Option<Range<usize>>,
    pub clue: Clue,
}

/// Longer text is data, such as a dashboard. Only its URLs and full names are read.
pub const LONGEST_CONFIG: usize = 16 * 1024;

/// More than any address takes.
const WINDOW: usize = 300;

/// The schemes in which a host follows. In others, it is a bucket, a socket or an image.
const SCHEMES: [&str; 34] = [
    "http",
    "ws",
    "grpc",
    "h2c",
    "tcp",
    "udp",
    "tls",
    "ssl",
    "dns",
    "ftp",
    "ssh",
    "smtp",
    "ldap",
    "redis",
    "valkey",
    "sentinel",
    "memcache",
    "postgres",
    "pgsql",
    "mysql",
    "mariadb",
    "mongodb",
    "sqlserver",
    "clickhouse",
    "amqp",
    "mqtt",
    "nats",
    "kafka",
    "plaintext",
    "pulsar",
    "spark",
    "thrift",
    "bolt",
    "zk",
];

/// How the name of a setting that holds a host ends.
const HOST_KEYS: [&str; 12] = [
    "host", "hostname", "addr", "address", "addresse", "endpoint", "url", "uri", "seed", "broker",
    "quorum", "fqdn",
];

/// In a file, these as often name something else.
const VARIABLE_HOST_KEYS: [&str; 7] = [
    "server",
    "service",
    "svc",
    "cluster_node",
    "peer",
    "k8s_service_name",
    "headless_service_name",
];

impl Address {
    /// The addresses in a text that stands under `key`.
    pub fn all_in(text: &str, key: &str) -> Vec<Self> {
        let mut found = Vec::new();
        if text.len() <= LONGEST_CONFIG {
            let is_host = (ends_in(key, &HOST_KEYS) || ends_in(key, &VARIABLE_HOST_KEYS))
                && !text.trim_end().contains(['\n', '=']);
            scan(text, 0..text.len(), is_host, &mut found);
            return found;
        }
        let bytes = text.as_bytes();
        let mut anchors: Vec<usize> =
            memmem::find_iter(bytes, "://").chain(memmem::find_iter(bytes, ".svc")).collect();
        anchors.sort_unstable();
        let is_gap = |byte: &u8| byte.is_ascii_whitespace() || *byte == b'"';
        let mut done = 0;
        for anchor in anchors {
            if anchor >= done {
                let before = bytes[..anchor].iter().rev().take(WINDOW).position(is_gap);
                let after = bytes[anchor..].iter().position(is_gap);
                done = after.map_or(text.len(), |length| anchor + length);
                if let Some(before) = before {
                    scan(text, anchor - before..done, false, &mut found);
                }
            }
        }
        found
    }
}

fn ends_in(key: &str, endings: &[&str]) -> bool {
    let key =
        key.strip_suffix(['s', 'S']).filter(|rest| !rest.ends_with(['s', 'S'])).unwrap_or(key);
    let last = key.bytes().next_back().map(|byte| byte.to_ascii_lowercase());
    endings.iter().filter(|ending| ending.bytes().next_back() == last).any(|ending| {
        let start = key.len().checked_sub(ending.len());
        start.is_some_and(|at| key.as_bytes()[at..].eq_ignore_ascii_case(ending.as_bytes()))
    }) && !["vhost", "VHOST", "ghost", "localhost"].iter().any(|other| key.ends_with(other))
}

fn is_word_byte(byte: u8) -> bool {
    const TABLE: [bool; 256] = {
        let (mut table, mut byte) = ([true; 256], 0u8);
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric()
                || matches!(byte, b'.' | b'-' | b'_' | b'$' | b'%' | b'*');
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

/// The end of the word at `at`. It takes in `${VAR}` and `$(VAR)`.
fn word_end(bytes: &[u8], mut at: usize) -> usize {
    while at < bytes.len() && is_word_byte(bytes[at]) {
        at += 1;
        if bytes[at - 1] == b'$' && matches!(bytes.get(at), Some(b'{' | b'(')) {
            let name = bytes[at + 1..].iter().take_while(|byte| is_word_byte(**byte)).count();
            if matches!(bytes.get(at + name + 1), Some(b'}' | b')')) {
                at += name + 2;
            }
        }
    }
    at
}

fn scan(text: &str, range: Range<usize>, is_all_hosts: bool, found: &mut Vec<Address>) {
    let bytes = &text.as_bytes()[..range.end];
    let (mut at, mut previous) = (range.start, range.start..range.start);
    let mut is_in_list = false;
    while at < bytes.len() {
        if bytes[at] == b'#' && (at == 0 || bytes[at - 1].is_ascii_whitespace()) {
            at += memchr::memchr(b'\n', &bytes[at..]).unwrap_or(bytes.len() - at);
            continue;
        }
        if !is_word_byte(bytes[at]) {
            at += 1;
            continue;
        }
        let mut word = at..word_end(bytes, at);
        at = word.end;
        // The default in `${HOST:-db}`.
        word.start += usize::from(bytes[word.start] == b'-' && text[..word.start].ends_with(':'));
        // Most words are plain ones between blanks.
        let is_bare = || {
            bytes[previous.end..word.start].trim_ascii_start().is_empty()
                && bytes[previous.start] != b'-'
                && bytes.get(at).is_some_and(|&next| next != b':')
                && !bytes[word.clone()].contains(&b'.')
        };
        if !is_all_hosts && is_bare() {
            (previous, is_in_list) = (word, false);
            continue;
        }
        let (before, gap) = (&text[previous.clone()], &text[previous.end..word.start]);
        is_in_list = is_all_hosts || follows_host_key(before, gap) || (is_in_list && gap == ",");
        let address = read(text, word.clone(), before, gap, is_in_list);
        at = address.as_ref().and_then(|it| it.port.as_ref()).map_or(at, |port| port.end);
        previous = word.start..at;
        found.extend(address);
    }
}

fn follows_host_key(before: &str, gap: &str) -> bool {
    let is_flag = before.starts_with('-');
    // Most gaps are a space or a line's end.
    if !is_flag && !gap.bytes().any(|byte| matches!(byte, b'=' | b':')) {
        return false;
    }
    let sign = gap.trim_matches([' ', '"', '\'', '[']);
    // Where keys are quoted, as in Python, a bare value is a variable.
    let is_variable = gap.starts_with(['"', '\'']) && !gap.ends_with(['"', '\'']);
    (matches!(sign, "=" | ":" | ":-") || (is_flag && sign.is_empty()))
        && !is_variable
        && (ends_in(before, &HOST_KEYS) || (is_flag && before.ends_with("server")))
}

fn read(
    text: &str,
    host: Range<usize>,
    before: &str,
    gap: &str,
    is_keyed: bool,
) -> Option<Address> {
    let (word, rest) = (&text[host.clone()], &text[host.end..]);
    // After three slashes, gRPC has a host, and HTTP a path.
    let is_url = gap == "://" || (gap == ":///" && !before.starts_with("http"));
    if !(is_url || is_keyed || gap.ends_with('@') || rest.starts_with(':') || word.contains('.')) {
        return None;
    }
    let port = port_at(text, host.end);
    let is_full = word.contains(".svc");
    // What touches a bracket is a part of something that is put together later.
    let is_piece =
        gap.ends_with(['}', ')', ']', '>', '\\', '{']) || rest.starts_with(['{', '[', '<', '(']);
    let is_path = !is_url && gap.ends_with('/');
    let is_other = rest.starts_with(['@', '=']) || rest.starts_with("://");
    if is_other
        || (!is_full && (is_piece || is_path))
        || (is_piece && !word.starts_with(['.', '-']))
    {
        return None;
    }
    let has_password = port.is_none()
        && rest.strip_prefix(':').is_some_and(|more| {
            more.bytes()
                .take(WINDOW)
                .take_while(|byte| !byte.is_ascii_whitespace())
                .any(|byte| byte == b'@')
        });
    let follows_user = || {
        let link = text[..host.start].bytes().rev().take(WINDOW);
        let length = link.take_while(|byte| !byte.is_ascii_whitespace()).count();
        memmem::find(&text.as_bytes()[host.start - length..host.start], b"://").is_some()
    };
    let clue = if has_password {
        return None;
    } else if is_url {
        is_network_scheme(before).then_some(Clue::Url)?
    } else if gap.ends_with('@') && follows_user() {
        Clue::Url
    } else if is_keyed && (port.is_some() || is_full || !starts_other_form(rest)) {
        Clue::Key
    } else if port.is_some() {
        Clue::Port
    } else {
        let is_numbered = |(first, _): (&str, &str)| super::ordinal(first).is_some();
        (is_full || word.split_once('.').is_some_and(is_numbered)).then_some(Clue::Shape)?
    };
    Some(Address { host, port, clue })
}

/// Whether a word goes on as in `namespace/name` or `jdbc:mysql`.
fn starts_other_form(rest: &str) -> bool {
    rest.strip_prefix([':', '/']).is_some_and(|more| more.starts_with(char::is_alphabetic))
}

fn is_network_scheme(scheme: &str) -> bool {
    let scheme = scheme.to_ascii_lowercase();
    SCHEMES.iter().any(|known| scheme.contains(known)) || scheme.contains(['$', '%'])
}

/// The digits of a `:port` that starts at `at`.
fn port_at(text: &str, at: usize) -> Option<Range<usize>> {
    let rest = text[at..].strip_prefix(':')?;
    let length = rest.bytes().take_while(u8::is_ascii_digit).count();
    let goes_on =
        rest.as_bytes().get(length).is_some_and(|&next| is_word_byte(next) || next == b'@');
    let is_port = rest[..length].parse::<u16>().is_ok_and(|number| number > 20);
    (is_port && !goes_on).then_some(at + 1..at + 1 + length)
}

impl Address {
    /// A second `:port` after the first.
    pub fn repeated_port(&self, text: &str) -> Option<Range<usize>> {
        let port = self.port.clone()?;
        port_at(text, port.end).filter(|second| text[second.clone()] == text[port])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(text: &str, key: &str) -> Vec<String> {
        let whole = |it: Address| {
            text[it.host.start..it.port.map_or(it.host.end, |port| port.end)].to_owned()
        };
        Address::all_in(text, key).into_iter().map(whole).collect()
    }

    #[test]
    fn credentials_are_no_hosts() {
        assert_eq!(found("postgres://shop:1234@db:5432/shop", "DSN"), ["db:5432"]);
        assert_eq!(found("amqp://guest:pa/ss@queue/", "BROKER_URL"), ["queue"]);
        assert_eq!(found("root:secret@tcp(db:3306)/shop", ""), ["db:3306"]);
    }

    #[test]
    fn keys_and_lists_name_hosts() {
        assert_eq!(found("a,b c", "SEED_HOSTS"), ["a", "b", "c"]);
        assert_eq!(found("db_host: db\nname: shop\n# url: old", "app.yaml"), ["db"]);
        assert_eq!(found("{'host': name, 'url': 'db'}", "settings.py"), ["db"]);
        assert_eq!(found("--hosts=a:70,b --name=c", ""), ["a:70", "b"]);
        assert_eq!(found("ping ${POD}.db.shop.svc", ""), ["${POD}.db.shop.svc"]);
    }

    #[test]
    fn images_paths_and_buckets_are_no_hosts() {
        assert!(
            found("library/postgres:1600 redis:7 app:22.04 s3://backups http:///a", "").is_empty()
        );
    }

    #[test]
    fn long_text_gives_only_urls_and_full_names() {
        let text = format!("{} \"http://db:80\" cache:6379 a.b.svc", "é ".repeat(LONGEST_CONFIG));
        assert_eq!(found(&text, ""), ["db:80", "a.b.svc"]);
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn ranges_lie_in_the_text(text in "([a-c0-9:/@.$(){}#=, \n-]|é|\\.svc|://|host){0,30}") {
            for address in Address::all_in(&text, "HOST") {
                proptest::prop_assert!(text.get(address.host).is_some());
            }
        }
    }
}
