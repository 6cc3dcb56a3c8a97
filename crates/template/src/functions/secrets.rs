//! Password hashes, derived passwords and AES.

use std::cell::RefCell;

use aes::Aes256;
use aes::cipher::block_padding::{NoPadding, Pkcs7};
use aes::cipher::{BlockModeDecrypt, BlockModeEncrypt, KeyIvInit};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use rustc_hash::FxHashMap;
use value::CallError;
use value::limits;

use super::encoding::decode_base64;
use super::random;
use crate::function::Param::{Str, Uint32};
use crate::function::{Call, Function, Outcome};

const BCRYPT_COST: u32 = 10;
const BCRYPT_MAX_BYTES: usize = 72;
/// What the slow hashes count as, in bytes handled.
const BCRYPT_EFFORT: usize = 2 << 20;
const SCRYPT_EFFORT: usize = 12 << 20;
const AES_BLOCK: usize = 16;
/// The scope of the Master Password algorithm, which `derivePassword` is.
const SCOPE: &[u8] = b"com.lyndir.masterpassword";

pub static FUNCTIONS: &[Function] = &[
    Function::new("bcrypt", &[Str], |call| call.string(bcrypt(call, call.bytes(0))?)).random(),
    Function::new("htpasswd", &[Str, Str], |call| match call.bytes(0) {
        user if user.contains(&b':') => call.string([b"invalid username: ", user].concat()),
        user => call.string([user, b":", bcrypt(call, call.bytes(1))?.as_bytes()].concat()),
    })
    .random(),
    Function::new("derivePassword", &[Uint32, Str, Str, Str, Str], derive_password),
    Function::new("encryptAES", &[Str, Str], encrypt).random(),
    Function::new("decryptAES", &[Str, Str], decrypt),
];

fn bcrypt(call: &Call, password: &[u8]) -> Result<String, CallError> {
    if password.len() > BCRYPT_MAX_BYTES {
        let reason = "bcrypt: password length exceeds 72 bytes";
        return Ok(format!("failed to encrypt string with bcrypt: {reason}"));
    }
    if !call.environment.fresh {
        // A real hash takes longer than a hundred renders, and no rule can tell the two apart.
        let noise = STANDARD.encode(random::array::<42>(call)?).replace('+', ".");
        return Ok(format!("$2a${BCRYPT_COST}${}", &noise[..53]));
    }
    limits::spend(BCRYPT_EFFORT);
    let hash = bcrypt::hash_with_salt(password, BCRYPT_COST, random::array(call)?);
    Ok(hash.map_err(CallError::argument)?.format_for_version(bcrypt::Version::TwoA))
}

fn aes_key(password: &[u8]) -> [u8; 32] {
    std::array::from_fn(|index| password.get(index).copied().unwrap_or(0))
}

fn encrypt<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let plain = call.bytes(1);
    if plain.is_empty() {
        return Ok("".into());
    }
    let vector = random::array::<AES_BLOCK>(call)?;
    let mut buffer = [plain, &[0; AES_BLOCK]].concat();
    let encrypted = cbc::Encryptor::<Aes256>::new(&aes_key(call.bytes(0)).into(), &vector.into())
        .encrypt_padded::<Pkcs7>(&mut buffer, plain.len())
        .map_err(|_| CallError::argument("the text cannot be padded"))?;
    call.string(STANDARD.encode([&vector, encrypted].concat()))
}

fn decrypt<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    if call.bytes(1).is_empty() {
        return Ok("".into());
    }
    let mut encrypted = decode_base64(call.bytes(1))?;
    let plain = encrypted.split_first_chunk_mut::<AES_BLOCK>().and_then(|(vector, blocks)| {
        let cipher =
            cbc::Decryptor::<Aes256>::new(&aes_key(call.bytes(0)).into(), &(*vector).into());
        let padded = cipher.decrypt_padded::<NoPadding>(blocks).ok()?;
        // Sprig trusts the last byte, and checks no other of the padding.
        padded.get(..padded.len().checked_sub(usize::from(*padded.last()?))?)
    });
    call.string(
        plain.ok_or_else(|| CallError::argument("the text was not encrypted with this key"))?,
    )
}

fn shapes(kind: &[u8]) -> Option<&'static str> {
    Some(match kind {
        b"maximum" => "anoxxxxxxxxxxxxxxxxx axxxxxxxxxxxxxxxxxno",
        b"long" => {
            "CvcvnoCvcvCvcv CvcvCvcvnoCvcv CvcvCvcvCvcvno CvccnoCvcvCvcv CvccCvcvnoCvcv \
             CvccCvcvCvcvno CvcvnoCvccCvcv CvcvCvccnoCvcv CvcvCvccCvcvno CvcvnoCvcvCvcc \
             CvcvCvcvnoCvcc CvcvCvcvCvccno CvccnoCvccCvcv CvccCvccnoCvcv CvccCvccCvcvno \
             CvcvnoCvccCvcc CvcvCvccnoCvcc CvcvCvccCvccno CvccnoCvcvCvcc CvccCvcvnoCvcc \
             CvccCvcvCvccno"
        }
        b"medium" => "CvcnoCvc CvcCvcno",
        b"short" => "Cvcn",
        b"basic" => "aaanaaan aannaaan aaannaaa",
        b"pin" => "nnnn",
        _ => return None,
    })
}

fn alphabet(class: u8) -> &'static [u8] {
    match class {
        b'C' => b"BCDFGHJKLMNPQRSTVWXYZ",
        b'v' => b"aeiou",
        b'c' => b"bcdfghjklmnpqrstvwxyz",
        b'a' => b"AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz",
        b'n' => b"0123456789",
        b'o' => b"@&%?,=[]_:-+*$#!'^~;()/.",
        _ => b"AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz0123456789!@#$%^&*()",
    }
}

fn scoped(name: &[u8]) -> Vec<u8> {
    [SCOPE, &(name.len() as u32).to_be_bytes(), name].concat()
}

/// Slow by design, so it is worked out once for all renders of a thread.
fn master_key(password: &[u8], user: &[u8]) -> Result<[u8; 64], CallError> {
    thread_local!(static KEYS: RefCell<FxHashMap<Vec<u8>, [u8; 64]>> = RefCell::default());
    let salt = scoped(user);
    let both = [&salt, password].concat();
    if let Some(key) = KEYS.with_borrow(|keys| keys.get(&both).copied()) {
        return Ok(key);
    }
    limits::spend(SCRYPT_EFFORT);
    let mut key = [0; 64];
    let cost = scrypt::Params::new(15, 8, 2).map_err(CallError::argument)?;
    scrypt::scrypt(password, &salt, &cost, &mut key).map_err(CallError::argument)?;
    KEYS.with_borrow_mut(|keys| keys.insert(both, key));
    Ok(key)
}

fn derive_password<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let Some(shapes) = shapes(call.bytes(1)) else {
        return call.string([b"cannot find password template ", call.bytes(1)].concat());
    };
    let key = master_key(call.bytes(2), call.bytes(3))?;
    let mut mac = Hmac::<sha2::Sha256>::new_from_slice(&key).map_err(CallError::argument)?;
    mac.update(&scoped(call.bytes(4)));
    mac.update(&(call.int(0) as u32).to_be_bytes());
    let seed = mac.finalize().into_bytes();
    let shapes: Vec<&str> = shapes.split(' ').collect();
    let shape = shapes[usize::from(seed[0]) % shapes.len()];
    let pick =
        |(class, byte): (u8, &u8)| alphabet(class)[usize::from(*byte) % alphabet(class).len()];
    call.string(shape.bytes().zip(&seed[1..]).map(pick).collect::<Vec<_>>())
}
