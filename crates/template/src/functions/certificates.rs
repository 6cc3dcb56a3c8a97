//! Stand-ins for keys and certificates: PEM of the right label and length, around random bytes.
//!
//! One real RSA key takes longer to find than a whole chart takes to lint.

use std::net::IpAddr;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bstr::ByteSlice;
use value::{CallError, Data, Field, Struct, Value};

use super::encoding::decode_base64;
use super::random;
use crate::function::Param::{self, Int, List, Str};
use crate::function::{Call, Function, Outcome};

const TYPE_NAME: &str = "sprig.certificate";
const CERTIFICATE: Param = Param::Struct(TYPE_NAME);

/// The usual sizes in DER of a 2048-bit RSA key, and of a certificate for it without its names.
const KEY_BYTES: usize = 1191;
const AUTHORITY_BYTES: usize = 773;
const SELF_SIGNED_BYTES: usize = 739;
const SIGNED_BYTES: usize = 772;
const KEY_IDENTIFIER_BYTES: usize = 33;

pub static FUNCTIONS: &[Function] = &[
    Function::new("genPrivateKey", &[Str], private_key).random(),
    Function::new("genCA", &[Str, Int], |call| {
        issue(call, self_signed(call, AUTHORITY_BYTES), None)
    })
    .random(),
    Function::new("genCAWithKey", &[Str, Int, Str], |call| {
        issue(call, self_signed(call, AUTHORITY_BYTES), Some(2))
    })
    .random(),
    Function::new("genSelfSignedCert", &[Str, List, List, Int], |call| {
        issue(call, self_signed(call, SELF_SIGNED_BYTES) + alternative_names(call)?, None)
    })
    .random(),
    Function::new("genSelfSignedCertWithKey", &[Str, List, List, Int, Str], |call| {
        issue(call, self_signed(call, SELF_SIGNED_BYTES) + alternative_names(call)?, Some(4))
    })
    .random(),
    Function::new("genSignedCert", &[Str, List, List, Int, CERTIFICATE], |call| {
        issue(call, signed(call) + alternative_names(call)?, None)
    })
    .random(),
    Function::new("genSignedCertWithKey", &[Str, List, List, Int, CERTIFICATE, Str], |call| {
        issue(call, signed(call) + alternative_names(call)?, Some(5))
    })
    .random(),
    Function::new("buildCustomCert", &[Str, Str], custom),
];

fn stand_in<'a>(call: &Call<'a, '_>, label: &str, length: usize) -> Outcome<'a> {
    call.environment.used_stand_in.set(true);
    let mut content = random::bytes(call, length)?;
    if label == "CERTIFICATE" {
        let name = counted(call.bytes(0));
        content[length - name.len()..].copy_from_slice(&name);
    }
    // DER starts with a sequence and its length, which gives PEM its familiar `MII`.
    let [.., high, low] = (length - 4).to_be_bytes();
    content[..4].copy_from_slice(&[0x30, 0x82, high, low]);
    let lines: Vec<String> = content.chunks(48).map(|line| STANDARD.encode(line)).collect();
    call.string(format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", lines.join("\n")))
}

fn private_key<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    match call.bytes(0) {
        b"" | b"rsa" => stand_in(call, "RSA PRIVATE KEY", 2349),
        b"dsa" => stand_in(call, "DSA PRIVATE KEY", 857),
        b"ecdsa" => stand_in(call, "EC PRIVATE KEY", 121),
        b"ed25519" => stand_in(call, "PRIVATE KEY", 48),
        other => call.string([b"Unknown type ", other].concat()),
    }
}

/// With the issuer's name, which is the certificate's own.
fn self_signed(call: &Call, length: usize) -> usize {
    length + call.bytes(0).len()
}

/// With the issuer's name, whose length shows in that of the issuer's certificate.
fn signed(call: &Call) -> usize {
    let Data::Struct(issuer) = call.any(4).data else { return SIGNED_BYTES };
    let pem = issuer.field("Cert").and_then(Value::as_bytes).unwrap_or_default();
    let encoded: Vec<&[u8]> = pem.lines().filter(|line| !line.starts_with(b"-")).collect();
    let issuer = decode_base64(&encoded.concat()).unwrap_or_default();
    // Go names the issuer's key only where the two names differ.
    let unused = if issuer.contains_str(counted(call.bytes(0))) { KEY_IDENTIFIER_BYTES } else { 0 };
    SIGNED_BYTES - unused + issuer.len().saturating_sub(AUTHORITY_BYTES) / 2
}

/// A name after its tag and length, as DER holds it.
fn counted(name: &[u8]) -> Vec<u8> {
    [&[0x13, name.len() as u8], name].concat()
}

/// Checks the lists of addresses and host names, and gives their size in a certificate.
fn alternative_names(call: &Call) -> Result<usize, CallError> {
    let mut size = 0;
    for index in [1, 2] {
        for name in call.items(index)? {
            let text = name.as_str();
            let text = text.ok_or_else(|| {
                CallError::Argument(format!("a name cannot be {}", name.type_name()))
            })?;
            size += 2 + match (index, text.parse()) {
                (1, Ok(IpAddr::V4(_))) => 4,
                (1, Ok(IpAddr::V6(_))) => 16,
                (1, Err(_)) => {
                    return Err(CallError::Argument(format!("`{text}` is not an IP address")));
                }
                _ if !text.is_ascii() => {
                    return Err(CallError::Argument(format!("the name `{text}` is not ASCII")));
                }
                _ => text.len(),
            };
        }
    }
    Ok(match size {
        0 => 0,
        1..256 => size + 11,
        _ => size + 20,
    })
}

/// `key` is the index of the argument that holds the key, where there is one.
fn issue<'a>(call: &Call<'a, '_>, length: usize, key: Option<usize>) -> Outcome<'a> {
    let key = match key {
        Some(index) => check_pem(call.bytes(index), "PRIVATE KEY").map(|()| call.any(index))?,
        None => stand_in(call, "RSA PRIVATE KEY", KEY_BYTES)?,
    };
    Ok(pair(call, stand_in(call, "CERTIFICATE", length + call.bytes(0).len())?, key))
}

fn check_pem(content: &[u8], label: &str) -> Result<(), CallError> {
    let has_line = |start: &str| {
        content
            .lines()
            .map(<[u8]>::trim_ascii_end)
            .any(|line| line.starts_with_str(start) && line.ends_with_str(format!("{label}-----")))
    };
    if has_line("-----BEGIN ") && has_line("-----END ") {
        return Ok(());
    }
    Err(CallError::Argument(format!("the text holds no {} in PEM form", label.to_lowercase())))
}

fn custom<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let (certificate, key) = (decode_base64(call.bytes(0))?, decode_base64(call.bytes(1))?);
    check_pem(&certificate, "CERTIFICATE")?;
    check_pem(&key, "PRIVATE KEY")?;
    Ok(pair(call, call.string(certificate)?, call.string(key)?))
}

fn pair<'a>(call: &Call<'a, '_>, certificate: Value<'a>, key: Value<'a>) -> Value<'a> {
    let fields = [("Cert", certificate), ("Key", key)].map(|(name, value)| Field {
        name,
        json_name: Some(name),
        value,
    });
    let fields = call.arena.alloc(fields);
    let object = Struct { type_name: TYPE_NAME, fields, text: None, methods: None };
    Value::new(Data::Struct(call.arena.alloc(object)))
}
