//! `urlParse` and `urlJoin`.

use go::url::{Part, Url, escape};
use value::{CallError, Map, MapType, Value};

use crate::function::Param::{Map as Dict, Str};
use crate::function::{Call, Function, Outcome};

pub static FUNCTIONS: &[Function] = &[
    Function::new("urlParse", &[Str], |call| {
        let url = Url::parse(call.bytes(0));
        let url = url.map_err(|reason| {
            CallError::Argument(format!("`{}` is not a URL: {reason}", call.text(0)))
        })?;
        Ok(to_map(&url, call))
    }),
    Function::new("urlJoin", &[Dict], join),
    // Helm looks nothing up unless it is given `--enable-dns`.
    Function::new("getHostByName", &[Str], |_| Ok("".into())),
];

fn to_map<'a>(url: &Url, call: &Call<'a, '_>) -> Value<'a> {
    let entries = [
        ("scheme", &url.scheme[..]),
        ("opaque", &url.opaque),
        ("userinfo", &url.user),
        ("host", &url.host),
        ("hostname", url.hostname()),
        ("path", &url.path),
        ("query", &url.query),
        ("fragment", &url.fragment),
    ];
    let entries = entries.map(|(key, text)| (key.as_bytes(), Value::copied(call.arena, text)));
    Map::of(call.arena, MapType::Any, None, entries).into()
}

fn join<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let field = |key: &str| match call.map(0).get(key) {
        Some(value) => {
            value.as_bytes().ok_or_else(|| CallError::Argument(format!("`{key}` must be a string")))
        }
        None => Ok(&b""[..]),
    };
    let (scheme, opaque, host) = (field("scheme")?, field("opaque")?, field("host")?);
    let user = Url::parse(&[b"x://", field("userinfo")?, b"@host"].concat())
        .map_err(CallError::argument)?
        .user;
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
        let starts_like_scheme = path.iter().take_while(|it| **it != b'/').any(|it| *it == b':');
        add(has_authority || !scheme.is_empty() && !path.is_empty(), &[b"//"]);
        add(!user.is_empty(), &[&user, b"@"]);
        add(true, &[&escape(host, Part::Host)]);
        add(!host.is_empty() && !path.is_empty() && !path.starts_with(b"/"), &[b"/"]);
        add(scheme.is_empty() && !has_authority && starts_like_scheme, &[b"./"]);
    }
    add(true, &[if opaque.is_empty() { &path } else { opaque }]);
    let (query, fragment) = (field("query")?, field("fragment")?);
    add(!query.is_empty(), &[b"?", query]);
    add(!fragment.is_empty(), &[b"#", &escape(fragment, Part::Fragment)]);
    call.string(out)
}
