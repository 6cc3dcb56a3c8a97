//! URLs, as Go's `net/url` reads and escapes them.

use std::io::Write;

use bstr::ByteSlice;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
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

pub fn escape(content: &[u8], part: Part) -> Vec<u8> {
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

pub fn unescape(content: &[u8], part: Part) -> Result<Vec<u8>> {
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
pub struct Url {
    pub scheme: Vec<u8>,
    pub opaque: Vec<u8>,
    pub user: Vec<u8>,
    pub host: Vec<u8>,
    pub path: Vec<u8>,
    pub query: Vec<u8>,
    pub fragment: Vec<u8>,
}

fn cut<'t>(text: &'t [u8], separator: &str) -> (&'t [u8], &'t [u8]) {
    text.split_once_str(separator).unwrap_or((text, b""))
}

impl Url {
    /// An error says what is wrong with the text.
    pub fn parse(text: &[u8]) -> Result<Self> {
        let (text, fragment) = cut(text, "#");
        let url = Self::without_fragment(text)?;
        Ok(Self { fragment: unescape(fragment, Part::Fragment)?, ..url })
    }

    fn without_fragment(text: &[u8]) -> Result<Self> {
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
        let mut url =
            Self { scheme: scheme.to_ascii_lowercase(), query: query.to_vec(), ..Self::default() };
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

    /// The host without its port and brackets.
    pub fn hostname(&self) -> &[u8] {
        let named = self.host.rsplit_once_str(":").filter(|(_, port)| is_port(port));
        let name = named.map_or(&self.host[..], |(name, _)| name);
        name.strip_prefix(b"[").and_then(|name| name.strip_suffix(b"]")).unwrap_or(name)
    }

    /// As `ParseRequestURI`: an absolute URL or path, in which `#` starts no fragment.
    pub fn parse_request(text: &[u8]) -> Result<Self> {
        let url = Self::without_fragment(text)?;
        let is_absolute = !url.scheme.is_empty() || text.starts_with(b"/") || text == b"*";
        if is_absolute { Ok(url) } else { Err("it has no scheme, such as `https://`") }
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
