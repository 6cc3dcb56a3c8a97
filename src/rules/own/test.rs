//! One expression that an object must pass, and the report when it does not.

use expression::{Expression, Input, Stop};
use yaml::Node;

use super::UNDECIDED;
use crate::diagnostic::Severity;
use crate::rules::api::language;
use crate::rules::{Claim, Context, Rule};

pub struct Test {
    pub expression: Expression,
    pub message: String,
    pub message_expression: Option<Expression>,
}

/// One rule, applied to one object.
#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub rule: &'static Rule,
    pub severity: Severity,
    /// Where a fault is shown that lies in no field.
    pub subject: Node<'a>,
    /// An expression that fails refuses the object.
    pub fails_closed: bool,
    /// Whether the rule applies at all depends on this, which is not known.
    pub doubt: Option<&'static str>,
}

impl<'a> Trial<'a> {
    pub fn run(self, test: &Test, inputs: &[Input<'_, 'a>], cx: &mut Context<'a>) {
        let outcome = test.expression.test(inputs);
        let node = outcome.last.unwrap_or(self.subject);
        match language::result(&outcome, cx) {
            Ok(true) => {}
            Ok(false) => {
                let message = test.message_expression.as_ref().and_then(|it| it.message(inputs));
                self.refuse(
                    node,
                    &test.message,
                    message.as_ref().unwrap_or(&test.message),
                    None,
                    cx,
                );
            }
            Err(stop) => self.stop(node, &test.message, stop, cx),
        }
    }

    /// For an expression that gave no answer.
    pub fn stop(self, node: Node<'a>, message: &str, stop: Stop, cx: &mut Context<'a>) {
        let cause = match stop {
            Stop::Unknown(what) => return self.leave_open(what, cx),
            Stop::Failed(_) if !self.fails_closed => return,
            Stop::Failed(reason) => format!("the expression fails, as {reason}"),
            Stop::TooCostly if !self.fails_closed => {
                let message = format!("`{}` runs too long, and was stopped", self.rule.name);
                cx.report(&UNDECIDED, self.subject, message).severity(Severity::Warning);
                return;
            }
            Stop::TooCostly => "the expression runs too long, and was stopped".to_owned(),
        };
        self.refuse(node, message, message, Some(cause), cx);
    }

    fn refuse(
        self,
        node: Node<'a>,
        topic: &str,
        message: &str,
        cause: Option<String>,
        cx: &mut Context<'a>,
    ) {
        if let Some(what) = self.doubt {
            return self.leave_open(what, cx);
        }
        let message = cause.map_or_else(|| message.to_owned(), |it| format!("{message} ({it})"));
        cx.report(self.rule, node, message)
            .severity(self.severity)
            .topic(topic)
            .claim(Claim::Value);
    }

    pub fn leave_open(self, what: &str, cx: &mut Context<'a>) {
        let message = format!("`{}` is not decided here, as it needs {what}", self.rule.name);
        cx.report(&UNDECIDED, self.subject, &message).topic(self.rule.name).cause(message);
    }
}
