//! Kubernetes' library of URLs.

use std::collections::{BTreeMap, HashMap};

use cel::common::types::{CelMap, CelMapKey, Kind, STRING_TYPE, Type};
use cel::common::value::{CowVal, Val};
use cel::{Env, ExecutionError};
use go::text::lossy;
use go::url::{self, Part, Url};

use super::{Declared, cast, failure, function, method, string, strings, text, truth, value};

const TYPE: Type = Type::simple_type(Kind::Opaque, "kubernetes.URL");

/// Text that parses.
#[derive(Clone, Debug, PartialEq)]
struct Address(String);

value!(Address, TYPE);

pub fn declare(env: &mut Env) -> Declared {
    function(env, "isURL", [STRING_TYPE], |args| {
        truth(Url::parse_request(text(&args[0])?.as_bytes()).is_ok())
    })?;
    function(env, "url", [STRING_TYPE], |args| {
        let text = text(&args[0])?;
        Url::parse_request(text.as_bytes()).map_err(|reason| failure("url", reason))?;
        Ok(CowVal::owned(Address(text.to_owned())))
    })?;
    method(env, "getScheme", [TYPE], |args| string(lossy(&parts(&args)?.scheme)))?;
    method(env, "getHost", [TYPE], |args| string(lossy(&parts(&args)?.host)))?;
    method(env, "getHostname", [TYPE], |args| string(lossy(parts(&args)?.hostname())))?;
    method(env, "getPort", [TYPE], |args| {
        let url = parts(&args)?;
        let host = lossy(&url.host);
        string(host.rsplit_once(':').map(|it| it.1).filter(|it| !it.ends_with(']')).unwrap_or(""))
    })?;
    method(env, "getEscapedPath", [TYPE], |args| {
        let (path, written) = (parts(&args)?.path, written_path(&cast::<Address>(&*args[0])?.0));
        // Go keeps the author's own escapes, if nothing else needs one.
        let is_kept = |byte: u8| byte.is_ascii_graphic() && !b"\"<>\\^`{|}".contains(&byte);
        match !path.is_empty() && written.bytes().all(is_kept) {
            true => string(written),
            false => string(lossy(&url::escape(&path, Part::Path))),
        }
    })?;
    method(env, "getQuery", [TYPE], |args| {
        let mut values: BTreeMap<String, Vec<String>> = BTreeMap::new();
        let query = lossy(&parts(&args)?.query).replace('+', " ");
        for pair in query.split('&').filter(|pair| !pair.is_empty() && !pair.contains(';')) {
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            let [key, value] = [key, value].map(|it| url::unescape(it.as_bytes(), Part::Query));
            if let (Ok(key), Ok(value)) = (key, value) {
                values.entry(lossy(&key).into()).or_default().push(lossy(&value).into());
            }
        }
        let entry = |(key, all)| (CelMapKey::from(key), Box::new(strings(all)) as Box<dyn Val>);
        Ok(CowVal::owned(CelMap::from(values.into_iter().map(entry).collect::<HashMap<_, _>>())))
    })
}

fn parts(args: &[CowVal]) -> Result<Url, ExecutionError> {
    Url::parse(cast::<Address>(&*args[0])?.0.as_bytes()).map_err(|reason| failure("url", reason))
}

fn written_path(address: &str) -> &str {
    let head = address.split(['?', '#']).next().unwrap_or_default();
    let rest = head.split_once("://").map_or(head, |(_, rest)| rest);
    rest.find('/').map_or("", |start| &rest[start..])
}
