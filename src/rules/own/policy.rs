//! Reads a file of ValidatingAdmissionPolicies, with their bindings, params and Namespaces.

use std::sync::Arc;

use expression::{Expression, Variables};
use kube::Object;
use kube::api::{Shape, Type};
use source::{SourceFile, Span, suggest};
use yaml::{Document, Node};

use super::test::Test;
use super::{Flaw, registry};
use crate::diagnostic::Severity;
use crate::rules::Rule;
use crate::rules::api::language::{LANGUAGE, one_line};
use crate::rules::api::wording::{choices, quoted, subject};

pub const POLICY: &str = "ValidatingAdmissionPolicy";
pub const BINDING: &str = "ValidatingAdmissionPolicyBinding";

const INPUTS: &[&str] =
    &["object", "oldObject", "request", "params", "namespaceObject", "authorizer"];

/// A slip in one of these would quietly change what a policy matches.
const WORDS: &[(&str, &[&str])] = &[
    ("failurePolicy", &["Fail", "Ignore"]),
    ("matchPolicy", &["Equivalent", "Exact"]),
    ("operations", &["CREATE", "UPDATE", "DELETE", "CONNECT", "*"]),
    ("operator", &["In", "NotIn", "Exists", "DoesNotExist"]),
    ("parameterNotFoundAction", &["Allow", "Deny"]),
    ("scope", &["Cluster", "Namespaced", "*"]),
    ("validationActions", &["Deny", "Warn", "Audit"]),
];

pub struct PolicyFile {
    pub documents: Vec<Written>,
    pub policies: Vec<Policy>,
}

pub struct Written {
    file: Arc<SourceFile>,
    offset: usize,
    document: Document,
}

/// The compiled part of a policy.
pub struct Policy {
    pub rule: &'static Rule,
    pub conditions: Vec<Test>,
    pub validations: Vec<Test>,
}

impl PolicyFile {
    /// Each policy in it becomes a rule of its name.
    pub fn read(file: &Arc<SourceFile>) -> Result<Self, Flaw> {
        let (mut documents, mut policies) = (Vec::new(), Vec::new());
        for (offset, parsed) in yaml::parse_all(&file.bytes) {
            let document = parsed.map_err(|error| Flaw {
                message: format!("cannot read the policies: {}", error.message),
                span: Span::new(file, offset + error.offset..offset + error.offset + 1),
            })?;
            let written = Written { file: Arc::clone(file), offset, document };
            for object in written.objects() {
                if object.kind == POLICY || object.kind == BINDING {
                    let schema =
                        Type::named(&format!("admissionregistration/v1.{}Spec", object.kind));
                    written.check_form(
                        object.spec(),
                        &schema.map_or(Shape::Any, Shape::Object),
                        "",
                    )?;
                } else if let Some(near) = suggest::nearest(object.kind, [POLICY, BINDING])
                    && !object.kind.starts_with("Mutating")
                {
                    return Err(
                        written.flaw(object.node.get("kind"), format!("did you mean `{near}`?"))
                    );
                }
                match object.kind {
                    POLICY => policies.push(written.policy(&object)?),
                    BINDING => written.require(object.spec(), "validationActions")?,
                    _ => {}
                }
            }
            documents.push(written);
        }
        Ok(Self { documents, policies })
    }
}

impl Written {
    pub fn objects(&self) -> Vec<Object<'_>> {
        Object::all_in(self.document.root(), "default", "")
    }

    fn span(&self, node: Node) -> Span {
        let range = node.nearest().range();
        Span::new(&self.file, self.offset + range.start..self.offset + range.end)
    }

    pub fn flaw(&self, node: Node, message: String) -> Flaw {
        let shown = if node.text().is_empty() { node.nearest().key() } else { node };
        Flaw { message, span: self.span(shown).first_line() }
    }

    fn require(&self, parent: Node, key: &str) -> Result<(), Flaw> {
        let field = parent.get(key);
        match field.is_empty() && field.text().is_empty() {
            true => Err(self.flaw(field, format!("{} needs `{key}`", subject(parent.nearest())))),
            false => Ok(()),
        }
    }

    /// `name` is that of the field, for its items too.
    fn check_form(&self, node: Node, shape: &Shape, name: &str) -> Result<(), Flaw> {
        let wrong =
            |wanted: &str| Err(self.flaw(node, format!("{} must be {wanted}", subject(node))));
        match shape {
            _ if !node.is_set() => Ok(()),
            Shape::Object(schema) if node.is_map() => {
                node.entries().try_for_each(|(key, value)| {
                    let field = schema.field(key).ok_or_else(|| {
                        let near = suggest::nearest(key, schema.fields().iter().map(|it| it.name));
                        let help = near
                            .map(|near| format!(": did you mean `{near}`?"))
                            .unwrap_or_default();
                        self.flaw(
                            value.key(),
                            format!("{} has no field {}{help}", schema.name(), quoted(key)),
                        )
                    })?;
                    self.check_form(value, &field.shape, key)
                })
            }
            Shape::Map(inner) if node.is_map() => {
                node.entries().try_for_each(|(_, value)| self.check_form(value, inner, ""))
            }
            Shape::List(inner) if node.is_list() => {
                node.items().try_for_each(|item| self.check_form(item, inner, name))
            }
            Shape::Object(_) | Shape::Map(_) => wrong("a map"),
            Shape::List(_) => wrong("a list"),
            Shape::Scalar(_) if node.as_str().is_none() => wrong("a string"),
            _ => match WORDS.iter().find(|(field, _)| *field == name) {
                Some((_, words)) if !words.contains(&node.text()) => wrong(&choices(words)),
                _ => Ok(()),
            },
        }
    }

    fn policy(&self, object: &Object) -> Result<Policy, Flaw> {
        let (spec, mut variables) = (object.spec(), Variables::default());
        self.require(spec, "matchConstraints")?;
        self.require(spec.get("matchConstraints"), "resourceRules")?;
        for entry in spec.at("matchConstraints.resourceRules").items() {
            let keys = ["apiGroups", "apiVersions", "operations", "resources"];
            keys.into_iter().try_for_each(|key| self.require(entry, key))?;
        }
        if spec.get("auditAnnotations").is_empty() {
            self.require(spec, "validations")?;
        }
        for variable in spec.get("variables").items() {
            let (name, node) = (variable.get("name").text(), variable.get("expression"));
            let defined = LANGUAGE.define(name, node.text(), INPUTS, &mut variables);
            defined.map_err(|error| Flaw::in_expression(&self.span(node), node.text(), &error))?;
        }
        let tests = |key| -> Result<Vec<Test>, Flaw> {
            spec.get(key).items().map(|entry| self.test(entry, &variables)).collect()
        };
        let (conditions, validations) = (tests("matchConditions")?, tests("validations")?);
        let summary = validations.first().map_or("An admission policy", |test| &test.message);
        let details = format!("```yaml\n{}\n```\n", self.document.source().trim());
        let name = self.span(object.metadata().get("name")).first_line();
        let rule = registry::define(object.name, name, Severity::Error, summary, &details)?;
        Ok(Policy { rule, conditions, validations })
    }

    fn test(&self, entry: Node, variables: &Variables) -> Result<Test, Flaw> {
        let compile = |node: Node| -> Result<Expression, Flaw> {
            let compiled = LANGUAGE.compile(node.text(), INPUTS, variables);
            compiled.map_err(|error| Flaw::in_expression(&self.span(node), node.text(), &error))
        };
        let (expression, worked_out) = (entry.get("expression"), entry.get("messageExpression"));
        let message = match (entry.get("message").text(), entry.get("name").text()) {
            ("", "") => format!("it must meet `{}`", one_line(expression.text())),
            ("", condition) => format!("the match condition `{condition}` has no answer"),
            (message, _) => one_line(message),
        };
        let message_expression = (!worked_out.text().is_empty()).then(|| compile(worked_out));
        Ok(Test {
            expression: compile(expression)?,
            message,
            message_expression: message_expression.transpose()?,
        })
    }
}
