//! Base64, Base32, hashes and Sprig's JSON functions.

use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, GeneralPurposeConfig, STANDARD};
use data_encoding::{BASE32, HEXLOWER};
use go::text;
use sha2::Digest;
use value::CallError;
use value::encode::{self, JsonStyle};
use value::limits::LimitError;

use crate::function::Param::{Any, Str};
use crate::function::{Call, Function, Outcome};

pub static FUNCTIONS: &[Function] = &[
    Function::new("b64enc", &[Str], |call| call.string(STANDARD.encode(call.bytes(0)))),
    // An error is the result of these two.
    Function::new("b64dec", &[Str], |call| {
        call.string(decode_base64(call.bytes(0)).unwrap_or_else(|it| it.to_string().into_bytes()))
    }),
    Function::new("b32enc", &[Str], |call| call.string(BASE32.encode(call.bytes(0)))),
    Function::new("b32dec", &[Str], |call| {
        let decoded = decode_base32(call.bytes(0));
        call.string(decoded.unwrap_or_else(|at| illegal("base32", at).to_string().into_bytes()))
    }),
    Function::new("sha1sum", &[Str], hash::<sha1::Sha1>),
    Function::new("sha256sum", &[Str], hash::<sha2::Sha256>),
    Function::new("sha512sum", &[Str], hash::<sha2::Sha512>),
    Function::new("adler32sum", &[Str], |call| {
        call.string(adler2::adler32_slice(call.bytes(0)).to_string())
    }),
    Function::new("mustToJson", &[Any], |call| to_json(call, JsonStyle::Compact)),
    Function::new("toPrettyJson", &[Any], |call| or_empty(to_json(call, JsonStyle::Pretty))),
    Function::new("mustToPrettyJson", &[Any], |call| to_json(call, JsonStyle::Pretty)),
    Function::new("toRawJson", &[Any], |call| to_json(call, JsonStyle::Raw)),
    Function::new("mustToRawJson", &[Any], |call| to_json(call, JsonStyle::Raw)),
    Function::new("mustFromJson", &[Str], read_json),
];

fn hash<'a, Hasher: Digest>(call: &Call<'a, '_>) -> Outcome<'a> {
    call.string(HEXLOWER.encode(&Hasher::digest(call.bytes(0))))
}

pub fn to_json<'a>(call: &Call<'a, '_>, style: JsonStyle) -> Outcome<'a> {
    call.string(encode::json(call.any(0), style, &mut |_, _, _| {})?)
}

pub fn read_json<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    value::limits::check_parsable(call.bytes(0))?;
    match serde_json::from_str(&call.text(0)) {
        Ok(json) => Ok(value::from_json(call.arena, &json)),
        Err(error) if error.is_eof() => {
            Err(CallError::Decode("unexpected end of JSON input".into()))
        }
        Err(error) => {
            let line =
                call.bytes(0).split(|byte| *byte == b'\n').nth(error.line().saturating_sub(1));
            let found = line.and_then(|line| line.get(error.column().checked_sub(1)?));
            Err(CallError::Decode(go_wording(&error.to_string(), found.copied())))
        }
    }
}

/// Go's words for the usual faults in JSON, as they can end up in a chart's output.
fn go_wording(message: &str, found: Option<u8>) -> String {
    let places = [
        ("expected value", "looking for beginning of value"),
        ("key must be a string", "looking for beginning of object key string"),
        ("expected `:`", "after object key"),
        ("expected `,` or `}`", "after object key:value pair"),
        ("expected `,` or `]`", "after array element"),
        ("trailing characters", "after top-level value"),
    ];
    let message = match (message.starts_with("trailing comma"), found) {
        (true, Some(b'}')) => "key must be a string",
        (true, _) => "expected value",
        _ => message,
    };
    let place = places.iter().find(|(start, _)| message.starts_with(start));
    let Some(((_, place), found)) = place.zip(found) else { return message.to_owned() };
    let mut quoted = Vec::new();
    text::write_quoted(&mut quoted, char::from(found).to_string().as_bytes(), b'\'', false);
    format!("invalid character {} {place}", text::lossy(&quoted))
}

/// Hides an encoder's error as Helm does, unless it is a limit that only chartlint has.
pub fn or_empty(outcome: Outcome) -> Outcome {
    outcome
        .or_else(|error| if error == LimitError::Bytes.into() { Err(error) } else { Ok("".into()) })
}

fn illegal(encoding: &str, at: usize) -> CallError {
    CallError::Decode(format!("illegal {encoding} data at input byte {at}"))
}

fn is_line_break(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

pub(super) fn decode_base64(encoded: &[u8]) -> Result<Vec<u8>, CallError> {
    const LENIENT: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
    );
    let joined: Vec<u8> = encoded.iter().copied().filter(|byte| !is_line_break(byte)).collect();
    LENIENT.decode(joined).map_err(|_| illegal("base64", base64_fault(encoded)))
}

/// The offset that Go names for text that is not Base64.
fn base64_fault(encoded: &[u8]) -> usize {
    let mut symbols = encoded.iter().enumerate().filter(|(_, byte)| !is_line_break(byte));
    let mut in_group = 0;
    while let Some((at, &byte)) = symbols.next() {
        if byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/') {
            in_group = (in_group + 1) % 4;
            continue;
        }
        if byte != b'=' || in_group < 2 {
            return at;
        }
        if in_group == 2
            && let Some((at, _)) = symbols.next().filter(|(_, byte)| **byte != b'=')
        {
            return at - 1;
        }
        return symbols.next().map_or(encoded.len(), |(at, _)| at);
    }
    encoded.len() - in_group
}

/// Go ignores spare bits, and whatever follows the padding within one more group.
fn decode_base32(encoded: &[u8]) -> Result<Vec<u8>, usize> {
    let encoded: Vec<u8> = encoded.iter().copied().filter(|byte| !is_line_break(byte)).collect();
    let is_symbol = |byte: &&u8| matches!(byte, b'A'..=b'Z' | b'2'..=b'7');
    let (symbols, padding) = encoded.split_at(encoded.iter().take_while(is_symbol).count());
    let (end, in_group) = (symbols.len(), symbols.len() % 8);
    match padding {
        [] if in_group == 0 => {}
        [] => return Err(end - in_group),
        [b'=', ..] if in_group >= 2 && padding.len() <= 8 => {
            let expected = padding.get(..8 - in_group).ok_or(encoded.len())?;
            if let Some(other) = expected.iter().position(|byte| *byte != b'=') {
                return Err(end + other - 1);
            }
            if matches!(in_group, 3 | 6) {
                return Err(end);
            }
        }
        _ => return Err(end),
    }
    let mut lenient = data_encoding::BASE32_NOPAD.specification();
    lenient.check_trailing_bits = false;
    lenient.encoding().ok().and_then(|lenient| lenient.decode(symbols).ok()).ok_or(end)
}
