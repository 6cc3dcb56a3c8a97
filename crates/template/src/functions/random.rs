//! Random text and numbers.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use data_encoding::HEXLOWER;
use go::text;
use value::{CallError, Value, limits};

use crate::function::Param::{Int, Str};
use crate::function::{Call, Function, Outcome};

pub static FUNCTIONS: &[Function] = &[
    Function::new("randAlphaNum", &[Int], |call| drawn(call, "Q", u8::is_ascii_alphanumeric))
        .random(),
    Function::new("randAlpha", &[Int], |call| drawn(call, "Q", u8::is_ascii_alphabetic)).random(),
    Function::new("randNumeric", &[Int], |call| drawn(call, "7", u8::is_ascii_digit)).random(),
    Function::new("randAscii", &[Int], |call| drawn(call, "@\"'Q", |it| matches!(it, b' '..=b'~')))
        .random(),
    Function::new("randBytes", &[Int], |call| {
        let count = usize::try_from(call.int(0))
            .map_err(|_| CallError::argument("the count is negative"))?;
        call.string(STANDARD.encode(bytes(call, count)?))
    })
    .random(),
    Function::new("randInt", &[Int, Int], |call| {
        let (low, high) = (call.int(0), call.int(1));
        if low >= high {
            return Err(CallError::Argument(format!(
                "there is no number from {low} to below {high}"
            )));
        }
        Ok(Value::int(generator(call)?.i64(low..high)))
    })
    .random(),
    Function::new("shuffle", &[Str], |call| {
        let mut characters: Vec<char> = text::runes(call.bytes(0)).collect();
        generator(call)?.shuffle(&mut characters);
        call.string(String::from_iter(characters))
    })
    .random(),
    Function::new("uuidv4", &[], uuid).random(),
];

pub(super) fn bytes(call: &Call, count: usize) -> Result<Vec<u8>, CallError> {
    limits::check_bytes(count)?;
    let mut bytes = vec![0; count];
    call.environment.fill_randomly(&mut bytes)?;
    Ok(bytes)
}

pub(super) fn array<const LENGTH: usize>(call: &Call) -> Result<[u8; LENGTH], CallError> {
    let mut bytes = [0; LENGTH];
    call.environment.fill_randomly(&mut bytes)?;
    Ok(bytes)
}

/// For the functions that Sprig does not make fit for secrets either.
fn generator(call: &Call) -> Result<fastrand::Rng, CallError> {
    Ok(fastrand::Rng::with_seed(u64::from_le_bytes(array(call)?)))
}

/// A lint draws once, so its text starts with `telling`: what the function often gives, and some
/// places do not take. That way no finding depends on luck.
fn drawn<'a>(call: &Call<'a, '_>, telling: &str, is_allowed: fn(&u8) -> bool) -> Outcome<'a> {
    let count = call.int(0).max(0) as usize;
    limits::check_bytes(count)?;
    let mut out = Vec::from(if call.environment.fresh { "" } else { telling });
    while out.len() < count {
        out.extend(array::<128>(call)?.iter().map(|byte| byte & 0x7f).filter(is_allowed));
    }
    call.string(&out[..count])
}

fn uuid<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let mut bytes = array::<16>(call)?;
    if !call.environment.fresh {
        // It starts with a letter, as a part of it would else be a number by luck.
        bytes[0] |= 0xc0;
    }
    bytes[6] = bytes[6] & 0x0f | 0x40;
    bytes[8] = bytes[8] & 0x3f | 0x80;
    let groups = [0..4, 4..6, 6..8, 8..10, 10..16].map(|group| HEXLOWER.encode(&bytes[group]));
    call.string(groups.join("-"))
}
