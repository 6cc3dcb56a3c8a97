//! Regular expressions, in Go's dialect.

use cel::common::types::{INT_TYPE, STRING_TYPE};
use cel::common::value::CowVal;
use cel::{Env, ExecutionError};
use template::functions::Pattern;

use super::{Answer, Declared, failure, function, int, method, string, strings, text, truth};
use crate::cost;

pub fn declare(env: &mut Env) -> Declared {
    function(env, "matches", [STRING_TYPE, STRING_TYPE], matches)?;
    method(env, "matches", [STRING_TYPE, STRING_TYPE], matches)?;
    method(env, "find", [STRING_TYPE, STRING_TYPE], |args| {
        string(found(&args, 1)?.pop().unwrap_or_default())
    })?;
    method(env, "findAll", [STRING_TYPE, STRING_TYPE], |args| {
        Ok(CowVal::owned(strings(found(&args, usize::MAX)?)))
    })?;
    method(env, "findAll", [STRING_TYPE, STRING_TYPE, INT_TYPE], |args| {
        let most = usize::try_from(int(&args[2])?).unwrap_or(usize::MAX);
        Ok(CowVal::owned(strings(found(&args, most)?)))
    })
}

fn matches<'b, 'v>(args: Vec<CowVal<'b, 'v>>) -> Answer<'b, 'v> {
    truth(!found(&args, 1)?.is_empty())
}

fn found(args: &[CowVal], most: usize) -> Result<Vec<String>, ExecutionError> {
    let (content, source) = (text(&args[0])?, text(&args[1])?);
    cost::spend(content.len() + source.len())?;
    let pattern = Pattern::cached(source.as_bytes(), content.as_bytes());
    let pattern = pattern.map_err(|error| failure("matches", &error.to_string()))?;
    Ok(pattern.find_all(content).take(most).map(|range| content[range].to_owned()).collect())
}
