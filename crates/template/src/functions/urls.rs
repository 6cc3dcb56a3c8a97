//! `urlParse` and `urlJoin`, after Go's `net/url`.

use std::io::Write;

use bstr::ByteSlice;
use value::{Map, MapType, Value};

use crate::function::Param::{Map as Dict, Str};
use crate::function::{Call, Function, Outcome};

pub static FUNCTIONS: &[Function] = &[
    Function::new("urlParse", &[Str], |call| {
        let url = Url::parse(call.bytes(0));
        Ok(url.map_err(|reason| format!("`{}` is not a URL: {reason}", call.text(0)))?.to_map(call))
    }),
    Function::new("urlJoin", &[Dict], join),
    // Helm looks nothing up unless it is given `--enable-dns`.
    Function::new("getHostByName", &[Str], |_| Ok("".into())),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Query,
    User,
    Host,
    Path,
    Fragment,
}

impl Part {
    fn allows(self, byte: u8) -> bool {
        let marks: &[u8] = match self {
            Self::Query => b"",
            Self::User => b"$&+,;=",
            Self::Host => b"!$&'()*+,;=:[]<>\"",
            Self::Path => b"$&+,/:;=@",
            Self::Fragment => b"$&+,/:;=?@!()*",
        };
        byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) || marks.contains(&byte)
    }
}

pub(super) fn escape(content: &[u8], part: Part) -> Vec<u8> {
    let mut out = Vec::new();
    for &byte in content {
        match byte {
            b' ' if part == Part::Query => out.push(b'+'),
            _ if part.allows(byte) => out.push(byte),
            _ => drop(write!(out, "%{byte:02X}")),
        }
    }
    out
}

type Result<T> = std::result::Result<T, &'static str>;

fn unescape(content: &[u8], part: Part) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    let mut bytes = content.iter().copied();
    while let Some(byte) = bytes.next() {
        if byte != b'%' {
            if part == Part::Host && byte.is_ascii() && !part.allows(byte) {
                return Err("its host has a character that is not allowed");
            }
            out.push(byte);
            continue;
        }
        let mut digit = || char::from(bytes.next()?).to_digit(16);
        let decoded = digit().zip(digit()).map(|(high, low)| (high * 16 + low) as u8);
        let is_allowed = |byte: &u8| part != Part::Host || !byte.is_ascii() || *byte == b'%';
        out.push(decoded.filter(is_allowed).ok_or("it has a bad `%` escape")?);
    }
    Ok(out)
}

#[derive(Default)]
struct Url {
    scheme: Vec<u8>,
    opaque: Vec<u8>,
    user: Vec<u8>,
    host: Vec<u8>,
    path: Vec<u8>,
    query: Vec<u8>,
    fragment: Vec<u8>,
}

fn cut<'t>(text: &'t [u8], separator: &str) -> (&'t [u8], &'t [u8]) {
    text.split_once_str(separator).unwrap_or((text, b""))
}

impl Url {
    fn parse(text: &[u8]) -> Result<Self> {
        let (text, fragment) = cut(text, "#");
        if text.iter().any(u8::is_ascii_control) {
            return Err("it has a control character");
        }
        let is_scheme = |name: &[u8]| {
            name.first().is_some_and(u8::is_ascii_alphabetic)
                && name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte))
        };
        let parts = text.split_once_str(":").filter(|(scheme, _)| is_scheme(scheme));
        let (scheme, rest) = parts.unwrap_or((b"", text));
        let (mut rest, query) = cut(rest, "?");
        let mut url = Self {
            scheme: scheme.to_ascii_lowercase(),
            query: query.to_vec(),
            fragment: unescape(fragment, Part::Fragment)?,
            ..Self::default()
        };
        if !scheme.is_empty() && !rest.starts_with(b"/") {
            return Ok(Self { opaque: rest.to_vec(), ..url });
        }
        if cut(rest, "/").0.contains(&b':') {
            return Err("it has a colon but no scheme");
        }
        if rest.starts_with(b"//") && !(scheme.is_empty() && rest.starts_with(b"///")) {
            let authority = cut(&rest[2..], "/").0;
            rest = &rest[2 + authority.len()..];
            let (user, host) = authority.rsplit_once_str("@").unwrap_or((b"", authority));
            (url.user, url.host) = (normal_user(user)?, read_host(host)?);
        }
        Ok(Self { path: unescape(rest, Part::Path)?, ..url })
    }

    fn to_map<'a>(&self, call: &Call<'a, '_>) -> Value<'a> {
        let named = self.host.rsplit_once_str(":").filter(|(_, port)| is_port(port));
        let name = named.map_or(&self.host[..], |(name, _)| name);
        let name = name.strip_prefix(b"[").and_then(|name| name.strip_suffix(b"]")).unwrap_or(name);
        let entries = [
            ("scheme", &self.scheme[..]),
            ("opaque", &self.opaque),
            ("userinfo", &self.user),
            ("host", &self.host),
            ("hostname", name),
            ("path", &self.path),
            ("query", &self.query),
            ("fragment", &self.fragment),
        ];
        let entries = entries.map(|(key, text)| (key.as_bytes(), Value::copied(call.arena, text)));
        Map::of(call.arena, MapType::Any, None, entries).into()
    }
}

fn is_port(text: &[u8]) -> bool {
    text.iter().all(u8::is_ascii_digit)
}

fn read_host(host: &[u8]) -> Result<Vec<u8>> {
    let port = match host.strip_prefix(b"[") {
        Some(rest) => {
            let (address, after) = rest.rsplit_once_str("]").ok_or("its host lacks a `]`")?;
            let address = cut(address, "%25").0.to_str_lossy();
            address.parse::<std::net::Ipv6Addr>().map_err(|_| "its host is no IPv6 address")?;
            if after.is_empty() { after } else { after.strip_prefix(b":").unwrap_or(b"?") }
        }
        None => host.rsplit_once_str(":").map_or(&b""[..], |(_, port)| port),
    };
    if is_port(port) { unescape(host, Part::Host) } else { Err("its port is not a number") }
}

/// The user and password, escaped in Go's way.
fn normal_user(text: &[u8]) -> Result<Vec<u8>> {
    if !text.iter().all(|byte| Part::User.allows(*byte) || b":!'()*%@".contains(byte)) {
        return Err("its user has a character that is not allowed");
    }
    let parts =
        text.splitn_str(2, ":").map(|part| Ok(escape(&unescape(part, Part::User)?, Part::User)));
    Ok(parts.collect::<Result<Vec<_>>>()?.join(&b':'))
}

fn join<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let field = |key: &str| match call.map(0).get(key) {
        Some(value) => value.as_bytes().ok_or_else(|| format!("`{key}` must be a string")),
        None => Ok(&b""[..]),
    };
    let (scheme, opaque, host) = (field("scheme")?, field("opaque")?, field("host")?);
    let user = Url::parse(&[b"x://", field("userinfo")?, b"@host"].concat())?.user;
    let path = match field("path")? {
        b"*" => b"*".to_vec(),
        path => escape(path, Part::Path),
    };
    let mut out = Vec::new();
    let mut add = |wanted: bool, parts: &[&[u8]]| {
        out.extend(parts.iter().filter(|_| wanted).copied().flatten())
    };
    add(!scheme.is_empty(), &[scheme, b":"]);
    if opaque.is_empty() {
        let has_authority = !host.is_empty() || !user.is_empty();
        add(has_authority || !scheme.is_empty() && !path.is_empty(), &[b"//"]);
        add(!user.is_empty(), &[&user, b"@"]);
        add(true, &[&escape(host, Part::Host)]);
        add(!host.is_empty() && !path.is_empty() && !path.starts_with(b"/"), &[b"/"]);
        add(scheme.is_empty() && !has_authority && cut(&path, "/").0.contains(&b':'), &[b"./"]);
    }
    add(true, &[if opaque.is_empty() { &path } else { opaque }]);
    let (query, fragment) = (field("query")?, field("fragment")?);
    add(!query.is_empty(), &[b"?", query]);
    add(!fragment.is_empty(), &[b"#", &escape(fragment, Part::Fragment)]);
    call.string(out)
}
