//! Kubernetes' library of named formats.

use cel::Env;
use cel::common::types::{CelOptional, Kind, STRING_TYPE, Type};
use cel::common::value::{CowVal, Val};
use kube::formats::Format;

use super::{Declared, cast, method, strings, text, value};

const TYPE: Type = Type::simple_type(Kind::Opaque, "kubernetes.NamedFormat");

#[derive(Clone, Debug)]
struct Named(&'static (&'static str, Format));

impl PartialEq for Named {
    fn eq(&self, other: &Self) -> bool {
        self.0.0 == other.0.0
    }
}

value!(Named, TYPE);

pub fn declare(env: &mut Env, formats: &'static [(&'static str, Format)]) -> Declared {
    for format in formats {
        let name = format!("format.{}", format.0);
        env.add_overload_with(&name, &name, vec![], move |_| Ok(CowVal::owned(Named(format))))?;
    }
    env.add_overload_with("format.named", "format.named", vec![STRING_TYPE], move |args| {
        let name = text(&args[0])?;
        let found = formats.iter().find(|format| format.0 == name);
        Ok(CowVal::owned(CelOptional::from(found.map(|it| Box::new(Named(it)) as Box<dyn Val>))))
    })?;
    method(env, "validate", [TYPE, STRING_TYPE], |args| {
        let Named((_, check)) = cast(&*args[0])?;
        let faults = check(text(&args[1])?).err().map(|fault| strings([fault.to_string()]));
        Ok(CowVal::owned(CelOptional::from(faults.map(|it| Box::new(it) as Box<dyn Val>))))
    })
}
