//! The rules in CEL that a CRD has under `x-kubernetes-validations`.

use std::sync::{Arc, LazyLock};

use expression::{CompileError, Content, Data, Expression, Input, Stop, Variables};
use kube::api::Crd;
use kube::{Minors, Object};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use yaml::Node;

use super::stored::{self, SeenBy, schema_of};
use super::version_of;
use crate::diagnostic::Severity;
use crate::rules::api::language::{self, LANGUAGE, one_line};
use crate::rules::api::server::Server;
use crate::rules::api::wording::{quoted, subject};
use crate::rules::{Context, own};

/// Servers that run them by default.
pub const WITH_RULES: Minors = Minors::since(25);

/// A rule that an object does not pass.
pub struct Breach<'a> {
    pub node: Node<'a>,
    pub message: String,
    /// The rule's text.
    pub rule: &'a str,
    /// Another value of the object that the rule read.
    pub other: Option<Node<'a>>,
}

pub fn check<'a>(object: &Object<'a>, crd: Crd<'a>, server: &mut Server<'a, '_>) {
    server.on(WITH_RULES, |server| {
        for Breach { node, message, rule, other } in breaches(None, object, crd, server.cx) {
            let report = server.invalid(node, message).topic(one_line(rule));
            if let Some(other) = other {
                report.label(other, "the rule also reads this");
            }
        }
    });
}

/// The rules with `oldSelf` that refuse the change from one object to the other.
pub fn refused_changes<'a>(
    old: &Object<'a>,
    new: &Object<'a>,
    crd: Crd<'a>,
    cx: &mut Context<'a>,
) -> Vec<Breach<'a>> {
    let is_comparable = old.api_version == new.api_version && !crd.is_partial();
    if is_comparable { breaches(Some(old), new, crd, cx) } else { Vec::new() }
}

fn breaches<'a>(
    old: Option<&Object<'a>>,
    new: &Object<'a>,
    crd: Crd<'a>,
    cx: &mut Context<'a>,
) -> Vec<Breach<'a>> {
    if !crd.has_rules() {
        return Vec::new();
    }
    let old = old.map(|old| stored::resource(old, crd, SeenBy::Crd));
    let mut data = stored::resource(new, crd, SeenBy::Crd);
    if let Some(metadata) = data.get_mut("metadata") {
        metadata.set_default("name", Content::Unknown("a generated name"));
    }
    let mut walk = Walk { cx, is_change: old.is_some(), is_spent: false, found: Vec::new() };
    walk.value(&data, old.as_ref(), crd.schema(version_of(new)));
    walk.found
}

fn compiled(text: &str) -> Arc<Result<Expression, CompileError>> {
    type Compiled = FxHashMap<String, Arc<Result<Expression, CompileError>>>;
    static COMPILED: LazyLock<Mutex<Compiled>> = LazyLock::new(Mutex::default);
    let compile = || Arc::new(LANGUAGE.compile(text, &["self", "oldSelf"], &Variables::default()));
    let mut all = COMPILED.lock();
    Arc::clone(all.entry(text.to_owned()).or_insert_with(compile))
}

struct Walk<'c, 'a> {
    cx: &'c mut Context<'a>,
    /// Only the rules that compare with the old object are run.
    is_change: bool,
    /// After a rule that ran too long, a server runs no other.
    is_spent: bool,
    found: Vec<Breach<'a>>,
}

impl<'a> Walk<'_, 'a> {
    fn value(&mut self, data: &Data<'a>, old: Option<&Data<'a>>, schema: Node<'a>) {
        let is_null = |data: &Data| matches!(data.content, Content::Null);
        if !schema.is_map() || is_null(data) {
            return;
        }
        let old = old.filter(|old| !is_null(old));
        for rule in schema.get("x-kubernetes-validations").items() {
            let breach = self.rule(rule, data, old);
            self.found.extend(breach);
        }
        if let Content::Map(fields) = &data.content {
            for (key, field) in &fields.known {
                self.value(field, old.and_then(|old| old.get(key)), schema_of(key, schema));
            }
        }
        // Only the items of a list with keys can be told to be the same ones.
        let keys = schema.get("x-kubernetes-list-map-keys");
        for item in data.items() {
            let is_same = |old: &&Data| keys.items().all(|key| has_same(key.text(), item, old));
            let before =
                old.filter(|_| !keys.is_empty()).and_then(|it| it.items().iter().find(is_same));
            self.value(item, before, schema.get("items"));
        }
    }

    fn rule(
        &mut self,
        rule: Node<'a>,
        data: &Data<'a>,
        old: Option<&Data<'a>>,
    ) -> Option<Breach<'a>> {
        let (text, place) = (rule.get("rule").text(), data.place?);
        let is_optional = rule.get("optionalOldSelf").is_true();
        let expression = compiled(text);
        let expression = match &*expression {
            Ok(expression) => expression,
            Err(_) if self.is_change => return None,
            Err(CompileError { message, .. }) => {
                let message = format!("a rule of the CRD was not run: {message}");
                self.cx.report(&own::UNDECIDED, place, message).severity(Severity::Note);
                return None;
            }
        };
        let is_due = match expression.names("oldSelf") {
            true => old.is_some() || is_optional,
            false => !self.is_change,
        };
        if !is_due || self.is_spent {
            return None;
        }
        let optional = is_optional.then(|| Content::Optional(old.cloned().map(Box::new)).into());
        let mut inputs = vec![Input::subject("self", data)];
        inputs.extend(optional.as_ref().or(old).map(|old| Input::beside("oldSelf", old)));
        let outcome = expression.test(&inputs);
        self.is_spent = outcome.result == Err(Stop::TooCostly);
        let stated = rule.get("message").as_str().filter(|message| !message.trim().is_empty());
        let stated =
            stated.map_or_else(|| format!("it must meet {}", quoted(&one_line(text))), one_line);
        let reason = match language::result(&outcome, self.cx) {
            Ok(true) | Err(Stop::Unknown(_)) => return None,
            Ok(false) => {
                let worked_out = rule.get("messageExpression").as_str().map(compiled);
                worked_out.and_then(|it| (*it).as_ref().ok()?.message(&inputs)).unwrap_or(stated)
            }
            Err(Stop::Failed(cause)) => format!("{stated} (the rule fails, as {cause})"),
            Err(Stop::TooCostly) => format!("{stated} (the rule runs too long, and was stopped)"),
        };
        let node = match rule.get("fieldPath").as_str() {
            Some(path) => follow(place, path),
            None => outcome.last.unwrap_or(place),
        };
        let is_other = |it: &&Node| **it != node && it.document().root() == node.document().root();
        Some(Breach {
            node,
            message: format!("the CRD refuses {}: {reason}", subject(place.nearest())),
            rule: text,
            other: outcome.scalars.iter().rev().find(is_other).copied(),
        })
    }
}

fn has_same(key: &str, one: &Data, other: &Data) -> bool {
    match (one.get(key).map(|it| &it.content), other.get(key).map(|it| &it.content)) {
        (Some(Content::Text(one)), Some(Content::Text(other))) => one == other,
        (Some(Content::Int(one)), Some(Content::Int(other))) => one == other,
        (Some(Content::Bool(one)), Some(Content::Bool(other))) => one == other,
        _ => false,
    }
}

/// A path such as `.ports['a.b'].name`.
fn follow<'a>(node: Node<'a>, path: &str) -> Node<'a> {
    let step = match path.strip_prefix("['") {
        Some(rest) => rest.split_once("']"),
        None => {
            path.strip_prefix('.').map(|it| it.split_at(it.find(['.', '[']).unwrap_or(it.len())))
        }
    };
    step.map_or(node, |(key, rest)| follow(node.get(key), rest))
}
